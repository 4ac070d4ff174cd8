roam_library(roam_actor FOLDER actor PUBLIC roam_nn roam_rpc)
