// How a kernel lets the threads of the program around it run. The Python binding sets this.
#pragma once

namespace opmint {

struct Host {
  // Gives up the interpreter's lock if this thread holds it, and returns null if not.
  void* (*pause)() = nullptr;
  void (*resume)(void* paused) = nullptr;
};

} // namespace opmint
