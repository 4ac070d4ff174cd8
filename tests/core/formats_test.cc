#include "absl/strings/str_replace.h"
#include "core/base/env/spec_json.h"
#include "core/base/formats/bytes.h"
#include "core/base/formats/safetensors.h"
#include "core/base/formats/table.h"
#include "core/base/policy/policy_file.h"
#include "tests/support/corridor.h"
#include "tests/support/fixtures.h"
#include "tests/support/matchers.h"

namespace roam {
namespace {

absl::StatusOr<Table> ReadNpy(const std::string& name) {
  return ReadTable(SourcePath("tests/data/npy/" + name + ".npy"));
}

TEST(Npy, ReadsWhatNumPyWrites) {
  for (const char* name : {"float64", "float32", "float16", "big_endian", "int64", "int32_big",
                           "int16", "uint8", "fortran", "version2"}) {
    EXPECT_EQ(Must(ReadNpy(name)), (Table{2, 3, {0, 1, 2, 3, 40, 5}})) << name;
  }
  EXPECT_EQ(Must(ReadNpy("vector")), (Table{3, 1, {-1, 2, 3}}));
  EXPECT_EQ(Must(ReadNpy("cube")).rows, 4);
}

TEST(Npy, NamesWhatItCannotUse) {
  EXPECT_TRUE(IsBadInput(ReadNpy("nan"), "nan.npy: NaN or infinity in row 1, row 3"));
  EXPECT_TRUE(IsBadInput(ReadNpy("complex"), "its type is '<c8'"));
  EXPECT_TRUE(IsBadInput(ToTable({{1, 1, 1, 2}, {3, 4}}), "its shape is (1, 1, 1, 2)"));
  EXPECT_TRUE(IsBadInput(ReadNpy("absent"), "No such file"));
}

TEST(Npy, RefusesEveryTruncation) {
  const std::string bytes = Contents(SourcePath("tests/data/npy/float32.npy"));
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_TRUE(IsBadInput(ParseNpy(bytes.substr(0, size)), "")) << size;
  }
}

TEST(Csv, ReadsFilesAsPeopleSaveThem) {
  for (const char* text :
       {"1.5,2\n-3,4e1\n5,6", "x,y\r\n1.5,2\r\n-3,40\r\n5,6\r\n", "1.5,2\r-3,40\r5,6\r",
        "\uFEFF1.5,2\n-3,40\n5,6\n", "x;y\n1,5;2\n-3;40\n5;6\n", "1.5\t2\n-3\t40\n5\t6\n",
        "# saved by NumPy\n 1.5   2\n-3.0  40\n 5.0   6\n", "\n1.5,2\n\n,\n-3,40\n  \n5,6\n\n",
        "My states\n\n\"x, m\",\"y\"\n\"1.5\",\"2\"\n\"-3\",\"40\"\n\"5\",\"6\"\n",
        "1.5, 2,\n\u22123, +40,\n5, 6,\n", ",x,y\n0,1.5,2\n1,-3,40\n2,5,6\n",
        ",0,1\n0,1.5,2\n1,-3,40\n2,5,6\n", "0,1\n1.5,2\n-3.0,40\n5.0,6\n",
        "Unnamed: 0,x,y\n7,1.5,2\n1,-3,40\n4,5,6\n",
        ",Unnamed: 0,0,1\n0,7,1.5,2\n1,1,-3,40\n2,4,5,6\n",
        "\"x\" \"y\"\n\"a\" 1.5 2\n\"b\" -3 40\n\"c\" 5 6\n",
        "x\ty\n1\t1.5\t2\n2\t-3\t40\n3\t5\t6\n", "x,y\n\"1,5\",2\n-3,40\n5,6\n",
        "1,5 2\n-3,0 40,0\n5 6\n"}) {
    const Table table = Must(ParseCsv(text, "f.csv"));
    EXPECT_EQ(table.columns, 2) << text;
    EXPECT_THAT(table.values, ElementsAre(1.5, 2, -3, 40, 5, 6)) << text;
  }
}

TEST(Csv, ReadsOneColumnAsPeopleSaveIt) {
  for (const char* text :
       {"x\n1.5\n-0.25\n3\n", "１．５\n-0.25\n3\n", "0\n1.5\n-0.25\n3.0\n",
        ",0\n0,1.5\n1,-0.25\n2,3.0\n", "1,5\n-0,25\n3\n",
        "\"x\"\n\"1\" 1.5\n\"2\" -0.25\n\"3\" 3\n", "x\n\"1,5\"\n\"-0,25\"\n3\n"}) {
    const Table table = Must(ParseCsv(text, "f.csv"));
    EXPECT_EQ(table.columns, 1) << text;
    EXPECT_THAT(table.values, ElementsAre(1.5, -0.25, 3)) << text;
  }
  EXPECT_THAT(Must(ParseCsv("0\n1.5\n3\n", "f.csv")).values, ElementsAre(0, 1.5, 3));
}

TEST(Csv, TellsThousandsFromDecimalsByTheRestOfTheFile) {
  for (const char* text : {"1,052\t0.5\n2\t3,000,000\n", "1.052;0,5\n2;3.000.000\n",
                           "\"1,052\",0.5\n2,\"3,000,000.0\"\n", "1\u00A0052;0,5\n2;3'000'000\n"}) {
    EXPECT_THAT(Must(ParseCsv(text, "f.csv")).values, ElementsAre(1052, 0.5, 2, 3e6)) << text;
  }
  for (const char* text : {"1,052\t0,5\n", "1,052;,5\n", "1.052\t0.5\n"})
    EXPECT_THAT(Must(ParseCsv(text, "f.csv")).values, ElementsAre(1.052, 0.5)) << text;
  const std::vector<std::string> both = {"0", "1"};
  EXPECT_THAT(Must(ParseCsv("3,14\n", "f.csv", both)).values, ElementsAre(3, 14));
}

TEST(Csv, KeepsTheNamesOfItsColumnsAndReadsBooleans) {
  const Table expected{1, 2, {1.5, 1}, {"é", "y"}};
  for (const char* text : {"é,y\n1.5,True\n", "# made today\n# é y\n1.5 1\n", "# é, y\n1.5,TRUE\n"})
    EXPECT_EQ(Must(ParseCsv(text, "f.csv")), expected) << text;

  std::string utf16(AsBytes(std::u16string(u"\uFEFFé\ty\r\n1.5\t1\r\n")));
  EXPECT_EQ(Must(ParseCsv(utf16, "f.csv")), expected);
  for (size_t i = 0; i < utf16.size(); i += 2) std::swap(utf16[i], utf16[i + 1]);
  EXPECT_EQ(Must(ParseCsv(utf16, "f.csv")), expected);
  EXPECT_TRUE(IsBadInput(ParseCsv(utf16.substr(0, 5), "f.csv"), "UTF-16 is damaged at byte 4"));
}

TEST(Csv, NamesTheLineThatItCannotUse) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"x,y\n1,2\n\nnan,3\n4,inf\n", "f.csv:4: NaN or infinity in line 4, line 5"},
      {"nan,nan\n1,2\n", "f.csv:1: NaN"},
      {"1,2\n3,4\n5\n", "f.csv:3: 1 value; expected 2"},
      {"1,2\n,4\n", "f.csv:2: column 1 is ''; expected a number"},
      {"1,2\n#N/A,4\n", "f.csv:2: NaN"},
      {"x,y\nNA,NA\n1,2\n", "f.csv:2: NaN"},
      {"x,y\n1,\n2,3\n", "f.csv:2: 1 value; expected 2, as in the header"},
      {"x\n1,5\n2,25\n", "one column with decimal commas, or two of whole numbers"},
      {"3,14\n2,71\n", "one column with decimal commas, or two of whole numbers"},
      {"0,13,-0,13\n1,3,0,04\n", "f.csv:1: some commas may be decimal commas"},
      {"7\t1,052\n8\t987\n", "f.csv:1: column 2 is '1,052', which may be 1052 or 1.052"},
      {"1,oops\n3,4\n", "f.csv:1: column 2 is 'oops'"},
      {"x,y\n", "there is no row of numbers"},
      {"", "there is no row of numbers"},
      {std::string("1\0,\0", 4), "this is binary"}};
  for (const auto& [text, message] : cases)
    EXPECT_TRUE(IsBadInput(ParseCsv(text, "f.csv"), message));
}

TEST(Safetensors, ReadsWhatThePythonPackageWrites) {
  const TensorFile expected{
      .metadata = {{"note", "héllo"}},
      .tensors = {{"w", {{2, 3}, {0, 1, 2, 3, 40, 5}}}, {"b", {{1}, {-1.5}}}}};
  const std::string bytes = Contents(SourcePath("tests/data/from_python.safetensors"));
  EXPECT_EQ(Must(DecodeSafetensors(bytes)), expected);
  EXPECT_EQ(EncodeSafetensors(expected), bytes);
}

TEST(Safetensors, RefusesDamage) {
  const std::string bytes = Contents(SourcePath("tests/data/from_python.safetensors"));
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_TRUE(IsBadInput(DecodeSafetensors(bytes.substr(0, size)), "")) << size;
  }
  const auto with = [&](const char* from, const char* to) {
    return DecodeSafetensors(absl::StrReplaceAll(bytes, {{from, to}}));
  };
  EXPECT_TRUE(IsBadInput(with("F32", "I32"), "expected F32"));
  EXPECT_TRUE(IsBadInput(with("[2,3]", "[2,2]"), "its shape does not match its size"));
  EXPECT_TRUE(IsBadInput(with("shape", "shapf"), "header is damaged"));
}

TEST(PolicyFile, HasTheDocumentedTensorsAndComesBack) {
  const PolicyWeights weights = World(kSmallSlope).FreshPolicy();
  TensorFile file = Must(DecodeSafetensors(EncodePolicy(weights)));
  using ::testing::Key;
  EXPECT_THAT(file.tensors,
              ElementsAre(Key("layers.0.bias"), Key("layers.0.weight"), Key("layers.1.bias"),
                          Key("layers.1.weight"), Key("layers.2.bias"), Key("layers.2.weight"),
                          Key("log_std")));
  EXPECT_THAT(file.tensors["layers.0.weight"].shape, ElementsAre(16, 2));
  EXPECT_THAT(file.tensors["log_std"].values, ElementsAre(-1.5, -1.5));
  EXPECT_EQ(Must(DecodePolicy(EncodePolicy(weights))), weights);

  file.tensors["layers.0.weight"].shape = {2, 16};
  EXPECT_TRUE(
      IsBadInput(DecodePolicy(EncodeSafetensors(file)), "has shape [2, 16]; expected [16, 2]"));
}

TEST(SpecFile, ComesBackAndNamesDifferences) {
  for (const char* yaml : {kSmallSlope, kCorridorConfig}) {
    const EnvSpec spec = World(yaml).spec;
    EXPECT_EQ(Must(SpecFromJson(SpecToJson(spec))), spec);
    EnvSpec other = spec;
    other.tasks.emplace_back("new");
    EXPECT_EQ(SpecDifference(spec, other), std::nullopt);
    other.evaluation.k = 2;
    EXPECT_THAT(SpecDifference(spec, other).value_or(""), HasSubstr("evaluation.k is"));
  }
}

}  // namespace
}  // namespace roam
