# find_package(isonn) gives the targets isonn::isonn, which is shared, and isonn::static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/isonnTargets.cmake)
