#include "report/html/document.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <array>

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "base/text.h"

namespace patlab::report {
namespace {

constexpr std::array kDrawingScripts{"d3/d3.min.js",  "web/svg.js",    "web/axes.js",  "web/lanes.js",
                                     "web/series.js", "web/bars.js",   "web/flame.js", "web/legend.js",
                                     "web/marks.js",  "web/picture.js"};

std::string asset(std::string_view name) { return read_file(resource_dir() / name); }

// Control characters cannot stand in XML at all, and would be invisible in HTML.
void make_printable(Json& json) {
  if (json.is_string()) json = printable(json.get_ref<const std::string&>());
  if (!json.is_structured()) return;
  for (Json& each : json) make_printable(each);
}

// The drawing code, the data as the constant `input`, and the script that uses both.
std::string program(Json input, std::string_view main) {
  std::string text;
  for (const char* name : kDrawingScripts) text += asset(name) + '\n';
  make_printable(input);
  // With no '<', nothing in the data can end the script element.
  return text + "const input = " + absl::StrReplaceAll(input.dump(), {{"<", "\\u003c"}}) + ";\n" +
         asset(main);
}

}  // namespace

Page::Page(std::string_view id, std::string_view title)
    : json_{{"id", id}, {"title", title}, {"blocks", Json::array()}} {}

void Page::add(const char* kind, Json content) {
  json_["blocks"].push_back({{"kind", kind}, {"content", std::move(content)}});
}

void Page::preformatted(std::string_view text) {
  add("lines", std::vector<std::string>(absl::StrSplit(std::string(text), '\n')));
}

void Page::table(const std::vector<std::string>& headings, const std::vector<std::vector<Json>>& rows) {
  add("table", {{"headings", headings}, {"rows", rows}});
}

void Page::name_pictures(std::string_view id) {
  for (Json& block : json_["blocks"]) {
    if (block["kind"] == "picture") block["content"]["id"] = id;
  }
}

Json cell(std::string_view text, std::string_view page, std::string_view tone) {
  return {{"text", text}, {"page", page}, {"tone", tone}};
}

std::vector<Json> pictures_of(const Document& document) {
  std::vector<Json> pictures;
  for (const Page& page : document) {
    for (const Json& block : page.json()["blocks"]) {
      if (block["kind"] == "picture") pictures.push_back(block["content"]);
    }
  }
  return pictures;
}

std::string to_html(const Document& document) {
  Json pages = Json::array();
  for (const Page& page : document) pages.push_back(page.json());
  return absl::StrReplaceAll(asset("web/page.html"),
                             {{"/*STYLE*/", asset("web/page.css")},
                              {"/*LICENCE*/", asset("d3/copyright")},
                              {"/*SCRIPT*/", program(std::move(pages), "web/page.js")}});
}

std::string to_svg(const Json& picture) {
  if (!find_program("node"))
    fail("drawing an SVG file needs Node.js (Debian: nodejs); an HTML report does not");
  const ScratchDir scratch;
  const std::filesystem::path script = scratch.path() / "draw.cjs";
  // D3 puts itself into `exports`, where there is one.
  write_file(script, "const d3 = exports;\n" + program(picture, "web/slide.js"));
  return run_checked({.argv = {"node", script}}, 60 * kSecond);
}

bool is_report(std::string_view beginning) {
  return beginning.find("data-report-format=") != std::string_view::npos;
}

}  // namespace patlab::report
