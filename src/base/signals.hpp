#pragma once

// What the signals that end a process do to its files.

#include <string>

#include "base/bytes.hpp"

namespace muster {

/// For a program's `main`. A signal that ends the process first lets `write_files` finish its renames, or remove what
/// it has written aside. A limit on file size becomes an error, and a mapped file that is cut short becomes exit 2.
void guard_files_against_signals();

/// While one exists, a signal that would end the process is put off.
class DeferredSignals {
 public:
  DeferredSignals();
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals();

  static bool is_pending();
};

/// Maps an open file. Empty unless signals are guarded, since a mapped file that shrinks raises SIGBUS.
/// `complaint` is printed if it does.
Bytes map_guarded(int descriptor, size_t size, std::string complaint);

}  // namespace muster
