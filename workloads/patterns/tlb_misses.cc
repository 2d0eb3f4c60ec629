#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>

#include "runtime/trial.h"

namespace patlab::workloads {
namespace {

constexpr std::size_t kLinesInPage = kPageSize / kLineSize;

// Where a line goes: beside the one before, or on a page of its own. There the lines take different places
// in their pages, or they would all compete for a few sets of each cache.
std::size_t offset_of(std::size_t line, bool spread) {
  if (!spread) return line * kLineSize;
  return line * kPageSize + (line + line / kLinesInPage) % kLinesInPage * kLineSize;
}

Loop scattered_lines(std::size_t lines, bool spread, std::uint64_t seed) {
  std::byte* memory = small_pages(lines * (spread ? kPageSize : kLineSize));
  const auto link = [&](std::size_t line) {
    return reinterpret_cast<Link*>(memory + offset_of(line, spread));
  };
  for (std::size_t line = 0; line < lines; ++line)
    link(line)->next = link(scrambled_successor(line, lines, seed));
  return chase(link(0));
}

// Every line of every page, but one page at a time: each step misses the caches, and few miss the TLB.
Loop page_by_page(std::size_t pages, std::mt19937_64& random) {
  auto* links = reinterpret_cast<Link*>(small_pages(pages * kPageSize));
  std::array<std::size_t, kLinesInPage> order{};
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  const std::uint64_t seed = random();
  for (std::size_t page = 0; page < pages; ++page) {
    Link* lines = links + page * kLinesInPage;
    for (std::size_t i = 1; i < kLinesInPage; ++i) lines[order[i - 1]].next = &lines[order[i]];
    lines[order.back()].next = links + scrambled_successor(page, pages, seed) * kLinesInPage + order.front();
  }
  return chase(links);
}

// Generated code, as a JIT compiler leaves it: a ring of short blocks, each of which jumps to the next.
Loop scattered_code(std::size_t blocks, bool spread, std::uint64_t seed) {
#ifndef __x86_64__
  throw Skip{"the generated code is for x86-64"};
#endif
  // dec %rdi; jz 1f; jmp NEXT; 1: ret
  constexpr std::array<std::uint8_t, 11> kBlock{0x48, 0xff, 0xcf, 0x74, 0x05, 0xe9, 0, 0, 0, 0, 0xc3};
  constexpr std::size_t kDistanceAt = 6;
  constexpr std::size_t kJumpEnd = 10;
  const std::size_t size = blocks * (spread ? kPageSize : kLineSize);
  std::byte* memory = small_pages(size);
  for (std::size_t block = 0; block < blocks; ++block) {
    const std::size_t here = offset_of(block, spread);
    const std::size_t next = offset_of(scrambled_successor(block, blocks, seed), spread);
    const auto distance = static_cast<std::int32_t>(next - (here + kJumpEnd));
    std::memcpy(memory + here, kBlock.data(), kBlock.size());
    std::memcpy(memory + here + kDistanceAt, &distance, sizeof distance);
  }
  if (mprotect(memory, size, PROT_READ | PROT_EXEC) != 0) throw Skip{"this machine forbids generated code"};
  return reinterpret_cast<void (*)(std::int64_t)>(memory);
}

Truth induce(Stage& stage) {
  const std::size_t pages = std::bit_floor(static_cast<std::size_t>(stage.count("pages")));
  const std::uint64_t seed = stage.random()();
  const bool code = stage.form() == "code";
  // Generated code has no function's name.
  return run_trial(stage, code ? process_party(getpid()) : chase_function(), [&](Variant variant) {
    if (variant == Variant::kNearMiss) return page_by_page(pages, stage.random());
    return (code ? scattered_code : scattered_lines)(pages, variant == Variant::kInduced, seed);
  });
}

const Registration kInducer({"tlb-misses", induce, true});

}  // namespace
}  // namespace patlab::workloads
