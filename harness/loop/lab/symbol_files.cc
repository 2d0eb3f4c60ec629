#include "loop/lab/symbol_files.h"

#include <elf.h>
#include <fmt/core.h>

#include <iterator>

#include "base/files.h"
#include "trace/perf/writer.h"

namespace patlab::loop::lab {
namespace {

using trace::perf::put;
using Image = Disguise::Image;

std::string elf_file(const Image& image) {
  enum Section : std::uint16_t { kText = 1, kSymbols, kStrings, kSections };
  std::string strings(1, '\0'), symbols;
  const auto name = [&](std::string_view text) {
    const auto at = static_cast<Elf64_Word>(strings.size());
    strings.append(text) += '\0';
    return at;
  };
  put(symbols, Elf64_Sym{});
  for (std::size_t i = 0; i < image.symbols.size(); ++i) {
    const unsigned char info = ELF64_ST_INFO(STB_GLOBAL, image.symbols[i].is_code ? STT_FUNC : STT_OBJECT);
    put(symbols,
        Elf64_Sym{name(image.symbols[i].name), info, 0, kText, image.address(i) - image.base, kSymbolSize});
  }
  const Elf64_Word text_name = name(".text"), symbols_name = name(".symtab"), strings_name = name(".strtab");

  constexpr Elf64_Off kSectionsAt = sizeof(Elf64_Ehdr) + sizeof(Elf64_Phdr);
  constexpr Elf64_Off kSymbolsAt = kSectionsAt + kSections * sizeof(Elf64_Shdr);
  const std::uint64_t size = image.address(image.symbols.size()) - image.base;
  std::string file;
  put(file,
      Elf64_Ehdr{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                 .e_type = ET_DYN,
                 .e_machine = EM_X86_64,
                 .e_version = EV_CURRENT,
                 .e_phoff = sizeof(Elf64_Ehdr),
                 .e_shoff = kSectionsAt,
                 .e_ehsize = sizeof(Elf64_Ehdr),
                 .e_phentsize = sizeof(Elf64_Phdr),
                 .e_phnum = 1,
                 .e_shentsize = sizeof(Elf64_Shdr),
                 .e_shnum = kSections,
                 .e_shstrndx = kStrings},
      Elf64_Phdr{.p_type = PT_LOAD,
                 .p_flags = PF_R | PF_X,
                 .p_filesz = kSectionsAt,
                 .p_memsz = size,
                 .p_align = 4096},
      Elf64_Shdr{},
      Elf64_Shdr{.sh_name = text_name,
                 .sh_type = SHT_NOBITS,
                 .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                 .sh_addr = kSymbolSize,
                 .sh_size = size - kSymbolSize},
      Elf64_Shdr{.sh_name = symbols_name,
                 .sh_type = SHT_SYMTAB,
                 .sh_offset = kSymbolsAt,
                 .sh_size = symbols.size(),
                 .sh_link = kStrings,
                 .sh_info = 1,
                 .sh_addralign = 8,
                 .sh_entsize = sizeof(Elf64_Sym)},
      Elf64_Shdr{.sh_name = strings_name,
                 .sh_type = SHT_STRTAB,
                 .sh_offset = kSymbolsAt + symbols.size(),
                 .sh_size = strings.size()});
  return file + symbols + strings;
}

void append_kallsyms(const Image& image, std::string& text) {
  const std::string module = image.path == kKernelImage ? "" : fmt::format("\t{}", image.path);
  const auto add = [&](std::size_t index, char type, std::string_view name) {
    fmt::format_to(std::back_inserter(text), "{:016x} {} {}{}\n", image.address(index), type, name, module);
  };
  for (std::size_t i = 0; i < image.symbols.size(); ++i)
    add(i, image.symbols[i].is_code ? 't' : 'd', image.symbols[i].name);
  add(image.symbols.size(), 't', "_end");
}

}  // namespace

void write_symbols(const std::vector<Image>& images, const std::filesystem::path& folder) {
  std::string kallsyms;
  for (const Image& image : images) {
    if (image.path == kKernelImage || image.path == kModuleImage) append_kallsyms(image, kallsyms);
    if (!image.path.starts_with('/') || image.symbols.empty()) continue;
    const std::filesystem::path file = folder / "root" / image.path.substr(1);
    std::filesystem::create_directories(file.parent_path());
    write_file(file, elf_file(image));
  }
  if (kallsyms.empty()) return;
  std::filesystem::create_directories(folder);
  write_file(folder / "kallsyms", kallsyms);
}

}  // namespace patlab::loop::lab
