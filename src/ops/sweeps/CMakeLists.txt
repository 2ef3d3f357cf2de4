target_sources(stipple PRIVATE sweeps.cpp)
stipple_add_passes(sweeps)
