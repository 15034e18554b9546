#include "sluice/runtime/cpu/loop/schedule.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "sluice/runtime/cpu/loop/line_functions.h"
#include "sluice/runtime/cpu/loop/reducers.h"
#include "sluice/runtime/cpu/loop/step_writer.h"

namespace sluice::cpu {
namespace {

using ir::prim::Term;

// What one list of steps computes, and stores.
struct Work {
  std::vector<int> terms;
  std::vector<int> outputs;
};

// The step that calls `function` on dense values for each row.
Step RowStep(LineFunction function, const Operand& result, const Operand& argument = {}) {
  return {RunLines, result.spread(), true, {result, argument}, function};
}

class Scheduler {
 public:
  Scheduler(const BoundLoop& loop, const Tiling& tiling, Storage& storage)
      : loop_(loop),
        tiling_(tiling),
        storage_(storage),
        writer_(loop.terms, storage),
        facts_(loop.terms.size()) {
    for (int view = 0; view < loop.view_count(); ++view) {
      views_.push_back(storage.Locate(loop, tiling, view));
    }
    Analyse();
  }

  std::vector<Stage> Run() {
    std::vector<Work> prologues(stage_count_);
    std::vector<Work> bodies(stage_count_);
    for (int term = 0; term < std::ssize(facts_); ++term) {
      const Facts& facts = facts_[term];
      if (!facts.needed) continue;
      if (loop_.terms[term].kind == Term::kReduce && tiling_.staged) {
        bodies[facts.stage - 1].terms.push_back(term);
      } else if (facts.lasting) {
        prologues[facts.stage].terms.push_back(term);
      }
    }
    for (int output = 0; output < std::ssize(loop_.stores); ++output) {
      const bool once = tiling_.staged && loop_.IsPerRow(loop_.output_view(output));
      (once ? prologues : bodies)[facts_[loop_.stores[output]].stage].outputs.push_back(output);
    }

    std::vector<Stage> stages(stage_count_);
    for (int i = 0; i < stage_count_; ++i) {
      stages[i].prologue = Write(prologues[i], stages[i]);
      AddIngredients(bodies[i], i);
      stages[i].body = Write(bodies[i], stages[i]);
    }
    return stages;
  }

 private:
  struct Facts {
    bool needed = false;
    // Whether it is a value for each row that is kept from stage to stage. All others are
    // computed anew by each stage that needs them.
    bool lasting = false;
    // The first stage in which it can be known.
    int stage = 0;
    // The last stage whose body has it so far.
    int listed_in = -1;
    // Whether a term reads it, and an output of the current list that receives it.
    bool is_argument = false;
    int output = -1;
  };

  std::int64_t size(int term) const {
    return static_cast<std::int64_t>(SizeOf(loop_.terms[term].dtype));
  }

  void Analyse() {
    for (const int term : loop_.stores) facts_[term].needed = true;
    for (auto term = std::ssize(facts_) - 1; term >= 0; --term) {
      if (!facts_[term].needed) continue;
      for (const int argument : loop_.terms[term].operands()) {
        facts_[argument].needed = facts_[argument].is_argument = true;
      }
    }
    for (int number = 0; number < std::ssize(facts_); ++number) {
      const Term& term = loop_.terms[number];
      Facts& facts = facts_[number];
      if (!facts.needed) continue;
      if (MayBeOverwritten(term)) last_input_read_ = number;
      facts.lasting = tiling_.staged && (term.kind != Term::kLoad || loop_.IsPerRow(term.args[0]));
      for (const int argument : term.operands()) {
        if (MayBeOverwritten(loop_.terms[argument])) last_input_read_ = number;
        facts.lasting &= term.kind == Term::kReduce || facts_[argument].lasting;
        facts.stage = std::max(facts.stage, facts_[argument].stage);
      }
      if (term.kind == Term::kReduce && tiling_.staged) ++facts.stage;
      stage_count_ = std::max(stage_count_, facts.stage + 1);
    }
  }

  // Whether `term` loads an input whose memory an output may occupy.
  bool MayBeOverwritten(const Term& term) const {
    return is_one_pass_ && term.kind == Term::kLoad && views_[term.args[0]].base != kConstants &&
           views_[term.args[0]].spread() == storage_.full();
  }

  // Adds the terms that a body's reductions and outputs are made from.
  void AddIngredients(Work& body, int stage) {
    const auto add = [&](int term) {
      if (facts_[term].lasting || facts_[term].listed_in == stage) return;
      facts_[term].listed_in = stage;
      body.terms.push_back(term);
    };
    for (const int output : body.outputs) add(loop_.stores[output]);
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
    for (std::size_t i = 0; i < body.terms.size(); ++i) {
      std::ranges::for_each(loop_.terms[body.terms[i]].operands(), add);
    }
    std::ranges::sort(body.terms);
  }

  Steps Write(const Work& work, Stage& stage) {
    for (const int term : work.terms) {
      facts_[term].output = -1;
      for (const int argument : loop_.terms[term].operands()) writer_.ExpectRead(argument);
    }
    for (const int output : work.outputs) {
      facts_[loop_.stores[output]].output = output;
      writer_.ExpectRead(loop_.stores[output]);
    }
    for (const int term : work.terms) {
      const Term::Kind kind = loop_.terms[term].kind;
      if (kind == Term::kLoad) {
        WriteLoad(term);
      } else if (kind == Term::kMap) {
        writer_.Map(term, Destination(term, writer_.SpreadOfArguments(term)));
      } else if (tiling_.staged) {
        WriteStagedReduction(term, stage);
      } else {
        writer_.Fold(term, tiling_.row_spread, Destination(term, row_spread()));
      }
    }
    for (const int output : work.outputs) {
      if (written_.contains(output)) continue;
      writer_.Store(loop_.stores[output], views_[loop_.output_view(output)]);
    }
    return writer_.Take();
  }

  Spread row_spread() const { return tiling_.row_spread & storage_.full(); }

  // Where `term` should be computed, unless a register will do.
  std::optional<Operand> Destination(int term, Spread spread) {
    const Facts& facts = facts_[term];
    if (facts.lasting) return storage_.Reserve(kRowValues, spread, size(term));
    if (facts.output < 0 || term < last_input_read_) return std::nullopt;
    const Operand& output = views_[loop_.output_view(facts.output)];
    if (output.spread() != spread || !writer_.IsDirect(output, spread, size(term))) {
      return std::nullopt;
    }
    written_.insert(facts.output);
    return output;
  }

  void WriteLoad(int term) {
    const Operand& input = views_[loop_.terms[term].args[0]];
    const bool awkward =
        facts_[term].is_argument && !writer_.IsDirect(input, input.spread(), size(term));
    // Stores come last, by when another output may have taken the input's place.
    const bool at_risk =
        facts_[term].output >= 0 && loop_.stores.size() > 1 && MayBeOverwritten(loop_.terms[term]);
    if (awkward || at_risk) {
      writer_.Copy(term, input, Destination(term, input.spread()));
    } else {
      writer_.Bind(term, input);
    }
  }

  void WriteStagedReduction(int term, Stage& stage) {
    const Reducer reducer = FindReducer(loop_.terms[term].op, loop_.terms[term].dtype);
    const Operand total = storage_.Reserve(kTotals, row_spread(), reducer.total_size);
    Operand subtotal = total;
    subtotal.base = kSubtotals;
    const Operand chunk = storage_.Acquire(row_spread(), size(term));
    const Operand result = storage_.Reserve(kRowValues, row_spread(), size(term));

    stage.clear.push_back(RowStep(reducer.clear, total));
    writer_.Fold(term, tiling_.row_spread, chunk);
    writer_.Append(RowStep(reducer.add, total, chunk));
    storage_.Release(chunk, size(term));
    stage.join.push_back(RowStep(reducer.join, total, subtotal));
    stage.finish.push_back(RowStep(reducer.finish, result, total));
    writer_.Bind(term, result);
  }

  const BoundLoop& loop_;
  const Tiling& tiling_;
  Storage& storage_;
  StepWriter writer_;
  std::vector<Facts> facts_;
  std::vector<Operand> views_;
  // The outputs that their terms were computed in.
  std::set<int> written_;
  int stage_count_ = 1;
  bool is_one_pass_ = !ReadsReductions(loop_.terms);
  // No output is written before this term is computed.
  int last_input_read_ = -1;
};

}  // namespace

std::vector<Stage> Schedule(const BoundLoop& loop, const Tiling& tiling, Storage& storage) {
  return Scheduler(loop, tiling, storage).Run();
}

}  // namespace sluice::cpu
