#include "base/signals.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>

namespace muster {
namespace {

constexpr int kBadInput = 2;

/// A signal handler can take no lock, so mappings are listed in a fixed table.
struct Mapping {
  std::atomic<bool> is_taken = false;
  std::atomic<uint8_t*> begin = nullptr;
  std::atomic<size_t> size = 0;
  std::string complaint;
};

std::array<Mapping, 256> mappings;
std::atomic<bool> is_guarded = false;
std::atomic<int> deferrers = 0;
std::atomic<int> pending_signal = 0;

void die_of(int signal) {
  if (signal == SIGBUS) ::_exit(kBadInput);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void die_unless_deferred(int signal) {
  pending_signal = signal;
  if (deferrers == 0) die_of(signal);
}

void on_bus_error(int signal, siginfo_t* info, void* /*context*/) {
  static std::atomic<bool> has_complained = false;
  static std::atomic<bool> is_said = false;
  const auto address = reinterpret_cast<uintptr_t>(info->si_addr);
  for (const Mapping& mapping : mappings) {
    if (address - reinterpret_cast<uintptr_t>(mapping.begin.load()) >= mapping.size) continue;
    if (!has_complained.exchange(true)) {
      [[maybe_unused]] const auto written = ::write(STDERR_FILENO, mapping.complaint.data(), mapping.complaint.size());
      is_said = true;
    }
    while (!is_said) continue;
    die_unless_deferred(signal);
    // A writer has files to remove first. Until it has, the lost bytes read as zeros.
    if (::mmap(mapping.begin, mapping.size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
      die_of(signal);
    return;
  }
  std::signal(signal, SIG_DFL);  // not ours: the access is tried again, and is fatal
}

}  // namespace

void guard_files_against_signals() {
  std::signal(SIGXFSZ, SIG_IGN);
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) {
    if (std::signal(signal, die_unless_deferred) == SIG_IGN) std::signal(signal, SIG_IGN);  // as under nohup
  }
  struct sigaction action{};
  action.sa_sigaction = on_bus_error;
  action.sa_flags = SA_SIGINFO;
  is_guarded = ::sigaction(SIGBUS, &action, nullptr) == 0;
}

DeferredSignals::DeferredSignals() { ++deferrers; }

DeferredSignals::~DeferredSignals() {
  if (--deferrers == 0 && pending_signal != 0) die_of(pending_signal);
}

bool DeferredSignals::is_pending() { return pending_signal != 0; }

Bytes map_guarded(int descriptor, size_t size, std::string complaint) {
  if (!is_guarded) return {};
  Mapping* const mapping = std::ranges::find_if(mappings, [](Mapping& each) { return !each.is_taken.exchange(true); });
  if (mapping == mappings.end()) return {};
  void* const start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (start == MAP_FAILED) {
    mapping->is_taken = false;
    return {};
  }
  mapping->complaint = std::move(complaint);
  mapping->begin = static_cast<uint8_t*>(start);
  mapping->size = size;
  const auto release = [mapping](const uint8_t*) {
    ::munmap(mapping->begin, mapping->size.exchange(0));
    mapping->is_taken = false;
  };
  return {{mapping->begin.load(), release}, size};
}

}  // namespace muster
