#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace patlab::report {

// What a terminal can show.
struct Style {
  // Harm is orange and health is blue, which colour-blind readers can tell apart.
  enum Ink { kPlain, kStrong, kFaint, kHarm, kHealth };

  struct Glyph {
    const char* unicode;
    const char* ascii;
  };

  std::size_t width = 80;
  bool colour = false;
  bool unicode = false;

  // `colour` is "always", "never" or "auto".
  static Style of_standard_output(std::string_view colour);

  // For text that is printable already.
  std::string paint(Ink ink, std::string_view text) const;
  std::string draw(Ink ink, const Glyph& glyph) const {
    return paint(ink, unicode ? glyph.unicode : glyph.ascii);
  }
  std::string paragraph(std::string_view label, std::string_view text) const;
  // Always `cells` wide.
  std::string bar(double share, std::size_t cells) const;
};

// Printable, and cut or padded to so many characters.
std::string fitted(std::string_view text, std::size_t width);

}  // namespace patlab::report
