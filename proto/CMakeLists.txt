set(protos roam/v1/spec.proto roam/v1/environment.proto roam/v1/learner.proto
  roam/v1/reward.proto)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})

add_library(roam_proto STATIC)
target_link_libraries(roam_proto PUBLIC gRPC::grpc++ protobuf::libprotobuf)
target_include_directories(roam_proto SYSTEM PUBLIC ${generated})
target_compile_options(roam_proto PRIVATE -w -O1)
# Generated files have names in common.
set_target_properties(roam_proto PROPERTIES UNITY_BUILD OFF)
protobuf_generate(TARGET roam_proto PROTOS ${protos} PROTOC_OUT_DIR ${generated})
protobuf_generate(TARGET roam_proto
  PROTOS roam/v1/environment.proto roam/v1/learner.proto roam/v1/reward.proto
  PROTOC_OUT_DIR ${generated} LANGUAGE grpc GENERATE_EXTENSIONS .grpc.pb.h .grpc.pb.cc
  PLUGIN "protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>")
