#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace patlab::report {

// What web/page.js shows at one time. All of it is data: no text is ever taken for markup.
class Page {
 public:
  Page(std::string_view id, std::string_view title);

  void heading(std::string_view text) { add("heading", text); }
  void paragraph(std::string_view text) { add("paragraph", text); }
  void preformatted(std::string_view text);
  // A cell is a text, or made by cell().
  void table(const std::vector<std::string>& headings, const std::vector<std::vector<Json>>& rows);
  // web/picture.js says what a picture holds.
  void picture(Json picture) { add("picture", std::move(picture)); }

  // So that each picture of a document has a name of its own.
  void name_pictures(std::string_view id);

  const Json& json() const { return json_; }

 private:
  void add(const char* kind, Json content);

  Json json_;
};

// `page` is the id of the page that it links to. `tone` is a verdict, or a detector's status.
Json cell(std::string_view text, std::string_view page, std::string_view tone = {});

// The first page is the one that opens.
using Document = std::vector<Page>;

std::vector<Json> pictures_of(const Document& document);

std::string to_html(const Document& document);
// Runs the page's own drawing code, in Node.js.
std::string to_svg(const Json& picture);

// Whether to_html() or to_svg() wrote what begins so.
bool is_report(std::string_view beginning);

}  // namespace patlab::report
