#include <elsewise/explainer.h>
#include <elsewise/report.h>

#include <iostream>

int main(int count, char** words) {
  const std::filesystem::path folder = count > 1 ? words[1] : ".";
  elsewise::Rules rules;
  rules.frozen = {"age", "housing"};
  rules.features["income"].direction = elsewise::Direction::up;
  const elsewise::Explainer explainer(elsewise::load_model(folder / "model.onnx"),
                                      elsewise::read_csv(folder / "train.csv"), rules);

  elsewise::Options options;
  options.target = "approved";
  const elsewise::Table rows = elsewise::read_csv(folder / "rejected.csv");
  const auto results = explainer.explain(rows, options);
  elsewise::write_answers(std::cout, elsewise::Format::text, explainer.describe(), options, rows, results);
  return results.at(0).status == elsewise::Status::found ? 0 : 1;
}
