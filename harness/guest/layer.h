#pragma once

#include <filesystem>
#include <string_view>

namespace patlab::guest {

// False for the root, and for what is in the kernel's own file systems.
bool can_carry(const std::filesystem::path& path);

// The files that one guest has on top of the image: our programs, and the user's.
class Layer {
 public:
  // Gathers them in `folder`. `system` is the image's tree.
  Layer(const std::filesystem::path& folder, std::filesystem::path system);

  // The files, laid out as in the guest.
  const std::filesystem::path& tree() const { return tree_; }

  // Each also carries the libraries and the interpreter that a program needs.

  // Copies a file to another path.
  void install(const std::filesystem::path& file, const std::filesystem::path& guest_path);
  // Copies a file or a whole folder to the path that it has here, with the symbolic links that lead to it.
  void carry(const std::filesystem::path& path);

  // These make new things, at paths that hold no symbolic link.
  void add_script(const std::filesystem::path& guest_path, std::string_view text);
  void add_folder(const std::filesystem::path& guest_path);

  // Whether the image has that absolute path.
  bool system_has(const std::filesystem::path& path) const;

  // A fresh writable disk with the files.
  std::filesystem::path make_disk() const;

 private:
  void carry_needs_of(const std::filesystem::path& file);
  void carry_if_needed(const std::filesystem::path& dependency);
  std::filesystem::path carry_links_to(const std::filesystem::path& path);
  std::filesystem::path place_for(const std::filesystem::path& guest_path) const;

  std::filesystem::path tree_;
  std::filesystem::path system_;
  bool same_suite_;
};

}  // namespace patlab::guest
