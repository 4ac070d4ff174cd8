roam_library(roam_learner FOLDER learner
  SOURCES
    algorithms/algorithm.cc
    algorithms/choices.cc
    algorithms/maxent.cc
    algorithms/memory.cc
    algorithms/mepol.cc
    algorithms/prefit.cc
    algorithms/reward_driven.cc
    algorithms/reward_setup.cc
    dataset/dataset.cc
    entropy/count_estimator.cc
    entropy/encoder.cc
    entropy/importance_weights.cc
    entropy/knn_estimator.cc
    entropy/particles.cc
    entropy/risk.cc
    entropy/visitation.cc
    finetune/finetune.cc
    finetune/task.cc
    fleet/actor_session.cc
    fleet/actor_table.cc
    fleet/fleet.cc
    fleet/roster.cc
    fleet/shard_board.cc
    fleet/status_report.cc
    knn/backends.cc
    knn/faiss_search.cc
    knn/kd_tree_search.cc
    knn/search.cc
    optimise/advantages.cc
    optimise/critic.cc
    optimise/experience.cc
    optimise/host_pass.cc
    optimise/natural_gradient.cc
    optimise/normaliser.cc
    optimise/optimiser.cc
    optimise/policy_step.cc
    optimise/ppo.cc
    optimise/runner.cc
    optimise/trpo.cc
    rewards/replay_reward.cc
    rewards/reservoir.cc
    rewards/state_rewards.cc
    rewards/views.cc
    run/checkpoints.cc
    run/epoch_report.cc
    run/heatmap.cc
    run/run_folder.cc
    run/tensorboard.cc
    tensor/exact_neighbours.cc
    tensor/host_estimator.cc
    tensor/point_sets.cc
    tensor/tensor_engine.cc
    tensor/tensor_estimator.cc
    tensor/tensor_pass.cc
    tensor/tensor_search.cc
    training/evaluation.cc
    training/learning_metrics.cc
    training/progress_publisher.cc
    training/trainer.cc
    update/adam.cc
    update/cpu_engine.cc
    update/gradient_sum.cc
    update/saved_state.cc
    update/trust_region.cc
  PUBLIC roam_nn roam_rpc
  PRIVATE nanoflann::nanoflann ${FAISS_LIBRARY})

if(ROAM_CUDA)
  find_path(CUDA_INCLUDE_DIR cuda_runtime_api.h PATH_SUFFIXES targets/x86_64-linux/include REQUIRED)
  target_sources(roam_learner PRIVATE tensor/faiss_gpu_search.cc)
  target_include_directories(roam_learner SYSTEM PRIVATE ${CUDA_INCLUDE_DIR})
  target_compile_definitions(roam_learner PUBLIC ROAM_FAISS_GPU)
endif()
