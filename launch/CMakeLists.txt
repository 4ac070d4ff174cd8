roam_library(roam_launch FOLDER launch PUBLIC roam_actor roam_envserver roam_learner)
# Nothing here is hot, and it compiles much sooner so.
target_compile_options(roam_launch PRIVATE -O1)
