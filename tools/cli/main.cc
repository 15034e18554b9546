// The `sluice` program: its flags and its exit status.
#include <CLI/CLI.hpp>
#include <cmath>
#include <csignal>
#include <cstdint>
#include <exception>
#include <iostream>
#include <limits>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "sluice/graph/formats/unfinished_files.h"
#include "sluice/tools/cli/commands.h"
#include "sluice/tools/version.h"

namespace {

using sluice::cli::Flags;

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;
constexpr int kMostThreads = 4096;

int Report(const std::string& message, int status) {
  std::cerr << "sluice: " << message << '\n';
  return status;
}

CLI::App* AddCommand(CLI::App& app, const char* name, const char* summary, Flags& flags) {
  CLI::App* command = app.add_subcommand(name, summary);
  command->add_option("MODEL", flags.model, "A GraphDef, .meta file, checkpoint or SavedModel")
      ->required();
  command->add_option("--tag", flags.tags, "The tags of a SavedModel's graph (default: serve)")
      ->type_name("T")
      ->delimiter(',')
      ->allow_extra_args(false);
  return command;
}

CLI::Option* AddRepeatable(CLI::App& command, const char* name, std::vector<std::string>& values,
                           const char* type, const char* help) {
  return command.add_option(name, values, help)->type_name(type)->allow_extra_args(false);
}

void AddModelFlags(CLI::App& command, Flags& flags) {
  command.add_option("--checkpoint", flags.checkpoint, "The checkpoint to restore")
      ->type_name("PREFIX");
  command
      .add_option("--signature", flags.signature,
                  "A SavedModel's signature, for its feeds and fetches")
      ->type_name("NAME");
  AddRepeatable(command, "--init", flags.init, "NODE", "A node to run once, first");
  AddRepeatable(command, "--fetch", flags.fetches, "NAME", "A tensor to compute");
  AddRepeatable(command, "--allow-read", flags.readable, "PATH",
                "A file or folder that the graph may read");
  AddRepeatable(command, "--allow-write", flags.writable, "DIR",
                "A folder in which the graph may write");
}

void AddRunFlags(CLI::App& command, Flags& flags) {
  AddModelFlags(command, flags);
  AddRepeatable(command, "--feed", flags.feeds, "NAME=VALUE",
                "A .npy file, or a value such as 2.5 or [1,2,4]")
      ->check([](const std::string& feed) {
        const bool named = feed.find('=') != std::string::npos && !feed.starts_with('=');
        return named ? "" : "'" + feed + "' is not NAME=VALUE";
      });
  AddRepeatable(command, "--target", flags.targets, "NODE", "A node to run for its effect");
  command.add_option("--steps", flags.steps, "How many times to run (default: 1)")
      ->check(CLI::Range(std::int64_t{1}, std::numeric_limits<std::int64_t>::max()).description(""))
      ->type_name("N");
  command.add_option("--out", flags.out, "Write the fetches as DIR/0.npy, DIR/1.npy...")
      ->type_name("DIR");
  command.add_option("--threads", flags.threads, "Threads to use (default: one for each core)")
      ->check(CLI::Range(0, kMostThreads).description(""))
      ->type_name("N");
  command.add_option("--device", flags.device, "Where to run nodes that ask for no device")
      ->type_name("cpu|gpu|gpu:N")
      ->check([](const std::string& device) {
        const std::string kind = absl::AsciiStrToLower(device.substr(0, device.find(':')));
        return kind == "cpu" || kind == "gpu" ? "" : "'" + device + "' is not cpu, gpu or gpu:N";
      });
  command.add_flag("--tf32", flags.tf32,
                   "Let a GPU round the operands of float32 products to TF32");
  command.add_flag("--log-placement", flags.log_placement,
                   "Print each node's device, and why, to standard error");
}

void AddShowFlags(CLI::App& command, Flags& flags) {
  command
      .add_option("-o,--output", flags.drawing, "A .html, .svg or .dot file, or .txt for the plan")
      ->type_name("FILE")
      ->required();
  const CLI::Validator positive = CLI::Range(1, std::numeric_limits<int>::max()).description("");
  command.add_option("--depth", flags.depth, "How many levels of scopes to show")
      ->check(positive)
      ->type_name("N");
  command.add_option("--focus", flags.focus, "Show only what is near this node")->type_name("NODE");
  command.add_option("--radius", flags.radius, "How many edges are near (default: 2)")
      ->check(positive)
      ->type_name("N");
  command.add_flag("--plan", flags.plan, "Show the plan in place of the graph");
  AddRunFlags(command, flags);
  command.remove_option(command.get_option("--out"));
}

// The examples at the end of each command's help, and the first of each in the program's own.
void AddExamples(CLI::App& app) {
  const std::vector<std::pair<const char*, std::vector<const char*>>> examples = {
      {"inspect", {"saved_model_folder", "run/model-100.index --json"}},
      {"run",
       {"model.pb --feed 'a=[1,2,4]' --fetch c",
        "saved_model_folder --feed image=cat.npy --out results",
        "train.pb --init init --target step --steps 1000 --fetch loss"}},
      {"bench",
       {"model.pb --feed a=input.npy --fetch c",
        "saved_model_folder --feed image=cat.npy --threads 1 --profile"}},
      {"convert", {"saved_model_folder --freeze -o frozen.pb", "model.pb -o model.pbtxt"}},
      {"show", {"model.pb -o model.html", "model.pb --focus layer3/MatMul -o layer.svg"}}};
  std::string overview = "Examples:";
  for (const auto& [command, lines] : examples) {
    const std::string start = std::string("\n  sluice ") + command + " ";
    std::string footer = "Examples:";
    for (const char* line : lines) footer += start + line;
    app.get_subcommand(command)->footer(footer);
    overview += start + lines.front();
  }
  app.footer(overview + "\n\n`sluice COMMAND --help` lists a command's flags.");
}

// Ends the program as the signal would have, so that a shell sees why it ended.
void Interrupted(int number) {
  sluice::internal::UnfinishedFile::RemoveAll();
  static_cast<void>(std::signal(number, SIG_DFL));
  static_cast<void>(std::raise(number));
}

int Main(int argc, char** argv) {
  Flags flags;
  CLI::App app("Runs, times and inspects computational graphs.", "sluice");
  app.require_subcommand(0, 1);
  app.set_version_flag("--version", "sluice " + std::string(sluice::kVersion));
  app.get_formatter()->enable_footer_formatting(false);
  CLI::App* run = AddCommand(app, "run", "Run a graph, and print or save its results", flags);
  AddRunFlags(*run, flags);
  CLI::App* bench = AddCommand(app, "bench", "Time whole runs of a graph", flags);
  AddRunFlags(*bench, flags);
  bench->add_option("--seconds", flags.seconds, "How long to keep timing (default: 1)")
      ->type_name("S");
  bench->add_flag("--json", flags.json, "Print only the last line, which is JSON");
  bench->add_flag("--profile", flags.profile, "Print the time of each step, node and scope");
  bench->add_option("--trace", flags.trace, "Write a Chrome trace of the steps")->type_name("FILE");
  bench->add_option("--page", flags.drawing, "Draw the graph, coloured by time")->type_name("FILE");
  CLI::App* show = AddCommand(app, "show", "Draw a graph, and with --fetch its plan too", flags);
  AddShowFlags(*show, flags);
  AddCommand(app, "inspect", "List what a model or a checkpoint holds", flags)
      ->add_flag("--json", flags.json, "Print JSON");
  CLI::App* convert =
      AddCommand(app, "convert", "Save a model in another form, or freeze it", flags);
  convert
      ->add_option("-o,--output", flags.out, "A .pb, .pbtxt or .meta file, or a SavedModel folder")
      ->type_name("FILE")
      ->required();
  AddModelFlags(*convert, flags);
  CLI::Option* freeze = convert->add_flag(
      "--freeze", flags.freeze, "Keep what the fetches need, with variables as constants");
  for (const char* name : {"--fetch", "--signature"}) convert->get_option(name)->needs(freeze);

  CLI::App* devices = app.add_subcommand("devices", "List the devices, and why any cannot be used");
  AddExamples(app);

  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty())
      throw CLI::RequiredError("run, bench, inspect, convert, show or devices");
    if (!std::isfinite(flags.seconds) || flags.seconds < 0) {
      throw CLI::ValidationError("--seconds", "it must be a finite number, 0 or more");
    }
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    return Report(std::string(error.what()) + " (see --help)", kWrongUsage);
  }

  const auto command = run->parsed()       ? sluice::cli::Run
                       : bench->parsed()   ? sluice::cli::Bench
                       : show->parsed()    ? sluice::cli::Show
                       : devices->parsed() ? sluice::cli::Devices
                       : convert->parsed() ? sluice::cli::Convert
                                           : sluice::cli::Inspect;
  command(flags, std::cout);
  return std::cout.flush() ? 0 : Report("cannot write to standard output", kFailed);
}

}  // namespace

int main(int argc, char** argv) {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(number, Interrupted) == SIG_IGN)
      static_cast<void>(std::signal(number, SIG_IGN));
  }
  try {
    return Main(argc, argv);
  } catch (const sluice::cli::UsageError& error) {
    return Report(error.what(), kWrongUsage);
  } catch (const std::bad_alloc&) {
    return Report("out of memory", kFailed);
  } catch (const std::exception& error) {
    return Report(error.what(), kFailed);
  }
}
