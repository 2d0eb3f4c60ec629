#pragma once

#include <cstring>

#include "trace/batch.h"
#include "trace/ctf/program.h"
#include "trace/pager.h"

namespace patlab::trace::ctf {

// The full value of a clock whose low bits are now `low`: short times wrap.
inline std::uint64_t advance_clock(std::uint64_t clock, std::uint64_t low, unsigned bits) {
  return bits - 1 >= 63 ? low : clock + ((low - clock) & ((std::uint64_t{1} << bits) - 1));
}

// Runs a program's steps over one packet at a time.
class Machine {
 public:
  // The size of the input bounds the turns that loops may take, however little each turn reads.
  Machine(const Program& program, std::uint64_t input_bytes)
      : program_(program), registers_(program.registers), turns_left_(16 * input_bytes + (1 << 16)) {}

  // `rest` is the file from the packet on.
  void start_packet(std::string_view rest) {
    data_ = rest.data();
    readable_ = rest.size();
    position = 0;
    end = rest.size() * 8;
  }

  // False if the data does not fit the steps; problem() then says why.
  [[gnu::always_inline]] bool run(Index start, Batch& batch) {
    const Step* steps = program_.steps.data();
    const Load* loads = program_.loads.data();
    Value* values = batch.values();
    for (const Step* step = steps + start;;) {
      const std::uint64_t run = align_up(position, step->align);
      position = run + step->bits;
      if (position > end) [[unlikely]]
        return false;
      for (const Load *load = loads + step->first_load, *last = loads + step->end_load; load != last;
           ++load) {
        if (load->to == Load::To::kValue) [[likely]] {
          values[load->target] = {static_cast<std::int64_t>(number(*load, run))};
        } else if (load->to == Load::To::kBytesValue) {
          values[load->target] = {load->size, data_ + (run + load->offset) / 8};
        } else {
          other_load(*load, run, batch);
        }
      }
      if (step->tail == Step::Tail::kEnd) [[likely]]
        return true;
      const Index next = tail(*step, batch);
      if (next == kNoIndex) [[unlikely]]
        return false;
      step = steps + next;
    }
  }

  void prefetch() const { prefetch_after(data_ + position / 8); }

  // Decodes the next event's header if it has the short form, and gives its id.
  bool take_short_header(const ShortHeader& header, std::uint64_t& id) {
    if (header.id_bits == 0 || position + 64 > end) [[unlikely]]
      return false;
    std::uint64_t word = 0;
    std::memcpy(&word, data_ + position / 8, sizeof word);
    id = word & ((std::uint64_t{1} << header.id_bits) - 1);
    if (id >= header.escape) return false;
    clock += ((word >> header.id_bits) - clock) & ((std::uint64_t{1} << header.time_bits) - 1);
    position += header.id_bits + header.time_bits;
    return true;
  }

  std::uint64_t& operator[](Role role) { return registers_[static_cast<int>(role)]; }
  const char* problem();  // Null if the data only ended too soon. Readies the machine for another packet.

  std::uint64_t position = 0;  // In bits from the packet's start.
  std::uint64_t end = 0;
  std::uint64_t clock = 0;

 private:
  std::uint64_t number(const Load& load, std::uint64_t run) const {
    const std::uint64_t at = run + load.offset;
    const unsigned unused = 64 - load.bits;
    std::uint64_t word = 0;  // With the number in its high bits.
    if (load.bits == 0) [[unlikely]]
      return registers_[load.offset];
    if (at % 8 > unused || at / 8 + 8 > readable_) [[unlikely]] {
      word = bit_by_bit(at, load.bits, load.big_endian) << unused;
    } else {
      std::memcpy(&word, data_ + at / 8, sizeof word);
      word = load.big_endian ? __builtin_bswap64(word) << at % 8 : word << (unused - at % 8);
    }
    return load.is_signed ? static_cast<std::int64_t>(word) >> unused : word >> unused;
  }

  std::uint64_t bit_by_bit(std::uint64_t at, unsigned bits, bool big_endian) const;
  void other_load(const Load& load, std::uint64_t run, Batch& batch);
  Index tail(const Step& step, Batch& batch);
  Index elements(const Step& step, Batch& batch);
  Index var_integer(const Step& step);
  Index refuse(const char* problem);

  const Program& program_;
  const char* data_ = nullptr;
  std::uint64_t readable_ = 0;
  std::vector<std::uint64_t> registers_;
  std::uint64_t turns_left_;
  Value tail_;
  std::string printed_;
  const char* problem_ = nullptr;
};

}  // namespace patlab::trace::ctf
