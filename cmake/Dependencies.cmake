# Every library is a system package; scripts/packages.txt names them for Debian.
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Protobuf REQUIRED)
find_package(TBB REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(CBC REQUIRED IMPORTED_TARGET cbc)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
# Only ONNX's message classes are used: the checker in the rest of it predates current opsets.
find_library(ONNX_PROTO_LIBRARY onnx_proto REQUIRED)

add_library(elsewise_dependencies INTERFACE)
target_compile_definitions(elsewise_dependencies INTERFACE ONNX_ML=1 ONNX_NAMESPACE=onnx
  # The kernels keep vectors in arrays, which sizeless vector types do not allow.
  "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
target_link_libraries(elsewise_dependencies INTERFACE
  fmt::fmt hwy::hwy nlohmann_json::nlohmann_json protobuf::libprotobuf TBB::tbb
  tomlplusplus::tomlplusplus PkgConfig::CBC ${CSV_LIBRARY} ${ONNX_PROTO_LIBRARY} ${UTF8PROC_LIBRARY})
