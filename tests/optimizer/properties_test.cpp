#include "muster/audit.hpp"
#include "support.hpp"

namespace muster::test {
namespace {

Builder rooms() {
  Builder builder;
  const Id mesh = builder.mesh(column(4, 1, 1).plain(), builder.material(vec4(1)));
  for (int i = 0; const char* name : {"007", "Küche", "hall", "attic"}) {
    builder.node(name, mesh, at({3.0 * i, 0, 0}), kNone, Json::object({{"guid", text("g{}", i)}}));
    ++i;
  }
  return builder;
}

Options with_table(std::string_view content, const char* name = "rooms.csv", std::string key = {}) {
  const Path path = scratch() / name;
  save(path, content);
  return {.properties = path, .properties_key = std::move(key)};
}

constexpr std::string_view kClean =
    "name,storey,area,code,lit,note\n007,1,2.5,010,true,\"a, \"\"b\"\"\"\nKüche,-2,4,11,false,\ncellar,0,1,12,true,x\n";

TEST(Properties, BecomeTypedColumnsAndWhatFindsNoPartnerIsCounted) {
  const Result result = optimized(rooms(), with_table(kClean));
  const Json row = result.row("007");
  EXPECT_EQ(Json::array({row["storey"], row["area"], row["code"], row["lit"], row["note"], row["guid"]}),
            json(R"([1, 2.5, "010", true, "a, \"b\"", "g0"])"));
  EXPECT_EQ(result.row("Küche")["code"], Json("11"));
  EXPECT_FALSE(result.row("Küche").has("note"));
  const PropertyJoin& join = result.report.properties;
  EXPECT_EQ(std::tuple(join.rows, join.unmatched_rows(), join.unmatched_objects), std::tuple(3U, 1U, 2U));
}

TEST(Properties, ASpreadsheetsExportGivesTheSameFile) {
  const Bytes model = rooms().glb();
  const std::vector<uint8_t> clean = optimize(model.span(), with_table(kClean)).bytes;
  const std::u16string wide =
      u"\ufeffname\tstorey\tarea\tcode\tlit\tnote\r\n007\t1\t2.5\t010\tTRUE\t\"a, "
      u"\"\"b\"\"\"\r\nKüche\t-2\t4\t11\tFALSE\t\r\ncellar\t0\t1\t12\tTRUE\tx\r\n";
  for (const std::string& saved : {
           "\xef\xbb\xbf" + std::string(kClean) + ",,,,,\n\n",
           std::string("sep=;\r\nRoom schedule;;;;;;\r\n;;;;;;\r\nName ; "
                       "storey;area;code;lit;note;\r\n007;1;2,5;010;TRUE;\"a, \"\"b\"\"\";\r\nK\xfc"
                       "che;-2;4;11;FALSE;;\r\ncellar;#N/A;n/a;12;TRUE;x;"),
           std::string(as_text(Bytes::from(wide).span())),
       }) {
    EXPECT_TRUE(optimize(model.span(), with_table(saved)).bytes == clean) << saved;
  }
}

TEST(Properties, JoinByAKeyOrFromJson) {
  EXPECT_EQ(optimized(rooms(), with_table("year,guid\n1990,g2\n", "a.csv", "guid")).row("hall")["year"], Json(1990));
  EXPECT_EQ(optimized(rooms(), with_table("year,id\n1990,hall\n", "b.csv", "id")).row("hall")["year"], Json(1990));
  EXPECT_EQ(optimized(rooms(), with_table(R"([{"guid": "g2", "year": 1990}])", "c.json", "guid")).row("hall")["year"],
            Json(1990));
  EXPECT_EQ(optimized(rooms(), with_table(R"({"hall": {"year": 1990}})", "d.json")).row("hall")["year"], Json(1990));
}

TEST(Properties, ReachNodesThatStayAndReplaceNothing) {
  Options options = with_table("id,name,guid\nhall,Great hall,other\n", "rooms.csv", "id");
  options.keep = {"hall"};
  const Result result = optimized(rooms(), options);
  EXPECT_EQ(result.node("hall")->rest["extras"],
            json(R"({"guid": "g2", "table_name": "Great hall", "table_guid": "other"})"));
}

TEST(Properties, AnAmbiguousTableIsRefusedWithItsCause) {
  const auto refusal = [](const Options& options) {
    return error_of([&] { optimize(rooms().glb().span(), options); });
  };
  EXPECT_CONTAINS(refusal(with_table("name,year\nhall,1\nhall,2\n")), "rooms.csv: two different rows are for \"hall\"");
  EXPECT_CONTAINS(refusal(with_table("name,year\nhall,1\n\"attic,2\n")), "line 3 has a quote");
  EXPECT_CONTAINS(refusal(with_table("name,year\nhall,1\nattic,2,5\n")), "\"attic\" has more cells");
  EXPECT_CONTAINS(refusal(with_table("name,year\nhall,1\n", "rooms.csv", "guid")), "one of: name, year");
  EXPECT_CONTAINS(refusal(with_table("")), "rooms.csv");
}

TEST(Properties, ARowMayFindItsPartnerInAnyFileOfAFolder) {
  const Options options = with_table("name,year\nhall,1\nposter,2\ncellar,3\n");
  const Path folder = options.properties.parent_path();
  save(folder / "in/a.glb", rooms());
  save(folder / "in/b.glb", poster(paint({8, 8}, Encoding::png, clouds)));
  const PropertyJoin join = optimize(folder / "in", folder / "out", options).properties;
  EXPECT_EQ(std::pair(join.unmatched_rows(), join.unmatched_objects), std::pair(uint64_t{1}, uint64_t{3}));
}

TEST(DeepAudit, ListsDuplicatesAndFacesThatFight) {
  Builder builder;
  Random random(1);
  const Shape crate = lopsided(5);
  Shape baked = crate;
  for (vec3& position : baked.positions) position.x += 8;
  builder.node("crate", painted(builder, random, crate), at({8, 0, 0}));
  builder.node("crate again", painted(builder, random, baked));
  builder.node("crate elsewhere", 0, at({16, 0, 0}));
  builder.node("wall", painted(builder, random, panel(1)), at({0, 0, 0}, 0, dvec3(3)));
  builder.node("sign", painted(builder, random, panel(1)));
  builder.node("sign that stands off", painted(builder, random, panel(1)), at({0, 0.1, 0.1}));
  const Path path = scratch() / "yard.glb";
  save(path, builder);
  const DeepAudit deep = audit({path}, {.deep = true}).files.at(0).deep.value_or(DeepAudit());
  EXPECT_EQ(deep.duplicates, (std::vector<ObjectPair>{{"crate", "crate again"}}));
  EXPECT_EQ(deep.z_fighting, (std::vector<ObjectPair>{{"wall", "sign"}}));
}

}  // namespace
}  // namespace muster::test
