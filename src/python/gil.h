/// The GIL as the engine lock. Any thread may take it, until Python begins to shut down.
#pragma once

namespace plait::python {

void make_gil_the_engine_lock();

}  // namespace plait::python
