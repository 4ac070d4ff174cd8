target_sources(roam_envserver PRIVATE
  finite_domain.cc
  mdp_settings.cc)
