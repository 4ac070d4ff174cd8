roam_library(roam_actor FOLDER actor
  SOURCES actor.cc embedded_source.cc remote_envs.cc rollout.cc server_pool.cc session.cc
  PUBLIC roam_nn roam_rpc)
