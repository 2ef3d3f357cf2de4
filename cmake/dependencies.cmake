find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(ZLIB REQUIRED)
find_package(hwy REQUIRED)
find_package(fmt REQUIRED)
