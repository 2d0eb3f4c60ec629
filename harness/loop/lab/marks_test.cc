#include "loop/lab/marks.h"

#include <gmock/gmock.h>

#include "base/files.h"

namespace patlab::loop::lab {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

const Solution kInversion{.pattern = "priority-inversion",
                          .culprits = {thread_party(12345, "task-23456")},
                          .accepted = {"12345", "23456"},
                          .tolerated = {"11111"}};
const Solution kHotLock{.pattern = "asymmetric-contention", .accepted = {"0x5000001a0078", "70123+0x78"}};
const Solution kWell{.pattern = "none"};

int points(const char* pattern, const char* culprit, const Solution& solution = kInversion) {
  return mark({pattern, culprit}, solution).points();
}

TEST(Clues, AreTheNumbersAndAddressesHoweverTheyAreWritten) {
  EXPECT_THAT(clues_in("Thread Task-23456 (12345), for 500 ms"), ElementsAre("12345", "23456"));
  EXPECT_THAT(clues_in("12,345 and 23456.0"), ElementsAre("12345", "23456"));
  EXPECT_THAT(clues_in("0X00005000001A0078"), ElementsAre("0x5000001a0078"));
  EXPECT_THAT(clues_in("lock 5000001a0078 at app+0x40002f"), ElementsAre("0x5000001a0078"));
  EXPECT_THAT(clues_in("var_70123 + 0x78, var_70124+0x0, fn_1234+0x20"),
              ElementsAre("1234", "70123+0x78", "70124"));
  EXPECT_THAT(clues_in("127.0.0.1:45432 -> [::1]:41000"), ElementsAre("41000", "45432"));
  EXPECT_THAT(clues_in("disk61234 (253:65000)"), ElementsAre("61234", "65000"));
  EXPECT_THAT(clues_in("12345 sleeps for 12000 us, from 1200.5ms on, in 16384 bytes."), ElementsAre("12345"));
  EXPECT_THAT(clues_in("a faded decade, 0x"), IsEmpty());
}

TEST(Mark, TakesAnySpellingOfThePattern) {
  for (const char* typed : {"priority-inversion", "Priority Inversion.", "PRIORITY_INVERSION",
                            "priorty inversoin", "inversion", "I think it is priority inversion"}) {
    EXPECT_EQ(points(typed, ""), 1) << typed;
  }
  for (const char* typed :
       {"long-sleep", "none", "priority-inversion or long-sleep", "none, or priority-inversion", "ion", "?"})
    EXPECT_EQ(points(typed, ""), 0) << typed;
  EXPECT_EQ(points("long sleep", "", {.pattern = "oom-kill", .also_right = {"long-sleep"}}), 1);
  EXPECT_EQ(points("TCP retransmissions", "", {.pattern = "tcp-retransmits"}), 1);
  EXPECT_THAT(mark({"slowness", ""}, kInversion).note, HasSubstr("'slowness' names no pattern"));
}

TEST(Mark, ADeniedPatternIsNotMeant) {
  for (const char* typed :
       {"not priority-inversion", "No priority inversion", "it isn't a priority inversion"})
    EXPECT_EQ(points(typed, ""), 0) << typed;
  for (const char* typed : {"priority-inversion, not long-sleep", "not long-sleep but priority-inversion",
                            "not sure; priority inversion"})
    EXPECT_EQ(points(typed, ""), 1) << typed;
  EXPECT_EQ(points("healthy, no memory-leak", "", kWell), 2);
}

TEST(Mark, WantsACulpritAndNoInnocentOfItsSort) {
  EXPECT_EQ(points("inversion", "12345"), 2);
  EXPECT_EQ(points("long-sleep", "task-23456"), 1);
  EXPECT_EQ(points("inversion", "task-23456 of process 11111, in fn_1234"), 2);
  EXPECT_EQ(points("inversion", "11111"), 1);
  EXPECT_EQ(points("inversion", "12345, 12346"), 1);
  EXPECT_EQ(points("inversion", "123456"), 1);
  EXPECT_EQ(points("asymmetric", "0x5000001a0078 in var_70123, taken by task-12346", kHotLock), 2);
  EXPECT_EQ(points("asymmetric", "var_70123", kHotLock), 1);
  EXPECT_EQ(points("asymmetric", "var_70123+0x78 var_70123+0xa0", kHotLock), 1);
}

TEST(Mark, AHealthyTraceNeedsAnAnswerToo) {
  EXPECT_EQ(points("Healthy", "-", kWell), 2);
  EXPECT_EQ(points("No pattern (healthy)", "nothing at 1200 ms", kWell), 2);
  EXPECT_EQ(points("healthy, just busy", "", kWell), 2);
  EXPECT_EQ(points("healthy or long-sleep", "", kWell), 0);
  EXPECT_EQ(points("not healthy", "", kWell), 0);
  EXPECT_EQ(points("none", "task-12345", kWell), 1);
  EXPECT_EQ(points("long-sleep", "", kWell), 0);
  EXPECT_EQ(points("", "", kWell), 0);
}

class Grade : public ::testing::Test {
 protected:
  Grades of(const std::string& text, const char* name = "answers.csv") const {
    write_file(scratch.path() / name, text);
    return grade(key, {scratch.path() / name});
  }

  const Key key{.students = {{kWell, kWell}, {kInversion, kWell}}};
  ScratchDir scratch;
};

TEST_F(Grade, ReadsFilesAsPeopleSaveThem) {
  for (const char* text : {
           "student,trace,pattern,culprit\nstudent-2,trace-1,inversion,12345\nstudent-2,trace-2,none,\n",
           "\xEF\xBB\xBFStudent;Trace;Pattern;Culprit\r\n2;1;inversion;12345\r\n;;;\r\n;2;none",
           "Lab 3, by A. N. Other\n\n\"Trace "
           "no.\"\tculprit\tpattern\tstudent\n2\t\tok\t02\n1.0\t12345\tinversion\t\n",
           "student,trace,pattern,culprit\r2, 1, inversion, 11111, 12345\r2,2,none\r",
       }) {
    const Grades grades = of(text);
    ASSERT_THAT(grades.problems, IsEmpty()) << text;
    EXPECT_EQ(grades.sheets.at(0).points(), 4) << text;
    EXPECT_THAT(grades.missing, ElementsAre("student-1"));
  }
  EXPECT_EQ(of("trace,pattern,culprit\n2,none,\n", "Student 2.csv").sheets.at(0).points(), 2);
}

TEST_F(Grade, NamesTheLineAndCauseOfWhatItCannotRead) {
  const std::string head = "title\nstudent,trace,pattern,culprit\n";
  const auto problem = [&](const std::string& text) { return of(text).problems.at(0); };
  EXPECT_THAT(problem(head + "3,1,none,\n"), HasSubstr("answers.csv:3: the student '3' is not one of"));
  EXPECT_THAT(problem(head + "jdoe2,1,none,\n"), HasSubstr("the student 'jdoe2' is not one of"));
  EXPECT_THAT(problem(head + "2,9,none,\n"), HasSubstr(":3: the trace '9' is not one of trace-1 to trace-2"));
  EXPECT_THAT(problem(head + "2,1,none,\n2,1,oom-kill,\n"), HasSubstr(":4: a second, different answer"));
  EXPECT_THAT(problem("trace pattern culprit\n1 none\n"), HasSubstr("separate columns by commas"));
  EXPECT_THAT(problem("hello"), HasSubstr("no line has the headings"));
  EXPECT_THAT(problem(std::string("\xFF\xFEs\0t\0", 6)), HasSubstr("UTF-16"));
  EXPECT_THAT(problem(std::string(5 << 20, 'a')), HasSubstr("larger than the limit"));
}

TEST_F(Grade, MarksTheOthersBesideABadFileAndNeitherOfTwoSheets) {
  of("nonsense", "a.csv");
  of(blank_answers(key, 0), "b.csv");
  of("student,trace,pattern,culprit\n1,1,none,\n2,2,none,\n", "c.CSV");
  of("student,trace,pattern,culprit\n2,2,oom-kill,\n", "d.csv");
  const Grades grades = grade(key, {scratch.path()});
  ASSERT_EQ(grades.sheets.size(), 1U);
  EXPECT_EQ(grades.sheets[0].student, "student-1");
  EXPECT_THAT(grades.problems, ElementsAre(HasSubstr("a.csv"), HasSubstr("both hold answers of student-2")));
}

}  // namespace
}  // namespace patlab::loop::lab
