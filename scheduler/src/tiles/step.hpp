#pragma once

#include "profile/recorder.hpp"
#include "tile_set.hpp"

namespace shoal::detail {

/// All tiles take one step, stage by stage. Before a stage they get the ghosts and verdicts that it reads, and after it
/// they pass on what it has sent, added up, deposited and queued. `recorder` may be null.
void step_tiles(TileSet& set, Recorder* recorder);

} // namespace shoal::detail
