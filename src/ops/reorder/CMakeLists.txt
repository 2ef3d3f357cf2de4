target_sources(stipple PRIVATE reorder.cpp)
stipple_add_portable(reorder/colour reorder/cuthill_mckee reorder/graph)
