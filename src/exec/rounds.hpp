// Many short rounds of work that each need the one before, without a launch or a wait for each.
//
//   run_rounds(ex, state, round(gang, state))     returns the last state; waits
//
// Rounds go on while state.steps() is above zero. Each is run by every member of a gang that suits
// its steps: all the threads, a GPU block, or one thread. Every member has a copy of the state, and
// must change it alike. A round must end in gang.meet().
//
//   gang.capacity()            the most steps that share_of takes, most_steps to a member
//   gang.share_of(steps)       this member's range of them; ranges follow the members' order
//   gang.sum(number)           over the members before this one, and over all; a barrier
//   gang.meet()                a barrier, after which every member sees what the others wrote
//   Gang::access               sole_access or shared_access
#pragma once

#include "exec/parallel.hpp"
#ifdef __CUDACC__
#include "exec/cuda/rounds.cuh"
#else
#include "exec/cpu/rounds.hpp"
#endif
