#include "loop/lab/key.h"

#include "base/span_json.h"
#include "base/stored.h"

namespace patlab::loop::lab {
namespace {

constexpr int kKeyFormat = 1;

}  // namespace

Json key_json(const Key& key) {
  Json students = Json::array();
  for (const std::vector<Solution>& solutions : key.students) {
    Json traces = Json::array();
    for (const Solution& solution : solutions) {
      Json json{{"trace", trace_name(traces.size())},
                {"run", solution.run},
                {"about", solution.about},
                {"pattern", solution.pattern},
                {"also_right", solution.also_right},
                {"start_ns", solution.start},
                {"culprits", solution.culprits},
                {"victims", solution.victims},
                {"accepted", solution.accepted},
                {"tolerated", solution.tolerated}};
      put_span(json, solution.span);
      traces.push_back(std::move(json));
    }
    students.push_back({{"student", student_name(students.size(), key.students.size())}, {"traces", traces}});
  }
  return {{"format", kKeyFormat}, {"seed", key.seed}, {"students", students}};
}

Key read_key(const std::filesystem::path& file) {
  Key key;
  read_stored(file, kKeyFormat, [&](const Json& json) {
    if (!json.contains("students")) fail("not the key of a lab");
    key.seed = json.at("seed");
    for (const Json& student : json["students"]) {
      std::vector<Solution>& solutions = key.students.emplace_back();
      for (const Json& each : student.at("traces")) {
        solutions.push_back({each.at("run"), each.at("about"), each.at("pattern"), each.at("also_right"),
                             get_span(each), each.at("start_ns"), each.at("culprits"), each.at("victims"),
                             each.at("accepted"), each.at("tolerated")});
      }
    }
  });
  return key;
}

std::string student_name(std::size_t index, std::size_t students) {
  return fmt::format("student-{:0{}}", index + 1, std::to_string(students).size());
}

std::string trace_name(std::size_t index) { return fmt::format("trace-{}", index + 1); }

}  // namespace patlab::loop::lab
