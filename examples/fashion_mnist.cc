// Trains on Fashion-MNIST until it reaches 90% on the test images. It saves as it goes, and if it
// is stopped, the next run goes on from its checkpoint.
//
//   fashion_mnist [FOLDER [DATA]]    FOLDER gets the checkpoints; by default it is a temporary one
//
// DATA has the four .gz files of the data set, by default as Debian's dataset-fashion-mnist does.
#include <sluice/sluice.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>

#include "sluice/examples/convnet.h"
#include "sluice/examples/folder.h"

namespace sl = sluice;

namespace {

constexpr std::int64_t kSide = 28;
constexpr std::int64_t kBatch = 100;
constexpr std::int64_t kTrainingImages = 60'000;
constexpr std::int64_t kTestImages = 10'000;
constexpr std::int64_t kStepsPerEpoch = kTrainingImages / kBatch;
constexpr std::int64_t kStepsPerSave = 200;
constexpr std::int64_t kMostEpochs = 10;

// An IDX file has a word of magic, a word for each size, and then the bytes.
sl::Tensor ReadIdx(const std::filesystem::path& path, const sl::Shape& shape) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  sl::Tensor bytes = sl::Tensor::Uninitialized(sl::DType::kUint8, shape);
  if (!file || gzseek(file.get(), z_off_t{4} * (1 + shape.rank()), SEEK_SET) < 0 ||
      gzfread(bytes.mutable_data(), bytes.num_bytes(), 1, file.get()) != 1) {
    throw std::runtime_error("cannot read " + path.string() +
                             "; install the package dataset-fashion-mnist, or name its folder");
  }
  return bytes;
}

// Cuts batches from the training or the test part of the data set.
class Batches {
 public:
  Batches(const std::filesystem::path& data, const std::string& half, std::int64_t count)
      : images_(ReadIdx(data / (half + "-images-idx3-ubyte.gz"), {count, kSide, kSide})),
        labels_(ReadIdx(data / (half + "-labels-idx1-ubyte.gz"), {count})) {}

  // The images, scaled to [0, 1], and the labels.
  std::array<sl::Tensor, 2> operator[](std::int64_t batch) const {
    const auto pixels = images_.values<std::uint8_t>().subspan(batch * kBatch * kSide * kSide,
                                                               kBatch * kSide * kSide);
    sl::Tensor images = sl::Tensor::Uninitialized(sl::DType::kFloat32, {kBatch, kSide, kSide, 1});
    std::ranges::transform(pixels, images.mutable_values<float>().begin(),
                           [](float level) { return level / 255; });
    const auto labels = labels_.values<std::uint8_t>().subspan(batch * kBatch, kBatch);
    return {images, sl::Tensor::Borrow(labels, {kBatch}).ConvertedTo(sl::DType::kInt32)};
  }

 private:
  sl::Tensor images_;
  sl::Tensor labels_;
};

}  // namespace

int main(int argc, char** argv) try {
  const std::filesystem::path folder =
      examples::Folder(argc > 1 ? argv[1] : nullptr, "sluice-fashion-mnist");
  const std::filesystem::path data =
      examples::Folder(argc > 2 ? argv[2] : "/usr/share/datasets/fashion-mnist", "");
  const Batches training(data, "train", kTrainingImages);
  const Batches testing(data, "t10k", kTestImages);

  sl::Graph g;
  const examples::ConvNet net(g, kSide);
  const sl::Variable steps(g, std::int64_t{0}, {.name = "steps", .trainable = false});
  const sl::Output rate = 0.002 * sl::Pow(0.5, steps / kStepsPerEpoch);
  const sl::Operation update = sl::Adam(rate).Minimize(net.loss, {.step = steps});

  sl::Session session(g);
  const sl::Saver saver(g, {.keep = 2});
  if (const auto latest = sl::LatestCheckpoint(folder)) {
    saver.Restore(session, *latest);
    std::cout << "resuming from " << latest->string() << '\n';
  } else {
    session.Run(sl::GlobalVariablesInitializer(g));
  }
  const auto train = session.Prepare({.feeds = {net.images, net.labels, net.training},
                                      .fetches = {net.loss},
                                      .targets = {update}});
  const auto test = session.Prepare({.feeds = {net.images, net.labels}, .fetches = {net.accuracy}});

  for (auto step = session.Run(steps).scalar<std::int64_t>();
       step <= kMostEpochs * kStepsPerEpoch;) {
    if (step > 0 && step % kStepsPerEpoch == 0) {
      double accuracy = 0;
      for (std::int64_t batch = 0; batch < kTestImages / kBatch; ++batch) {
        accuracy += test(testing[batch])[0].scalar<float>() * double{kBatch} / kTestImages;
      }
      std::cout << "epoch " << step / kStepsPerEpoch << ": test accuracy " << accuracy << '\n';
      if (accuracy >= 0.9) return 0;
    }
    float loss = 0;
    for (std::int64_t i = 0; i < kStepsPerSave; ++i, ++step) {
      const auto [images, labels] = training[step % kStepsPerEpoch];
      loss += train({images, labels, true})[0].scalar<float>() / kStepsPerSave;
    }
    saver.Save(session, folder / "model", step);
    std::cout << "step " << step << ": loss " << loss << '\n' << std::flush;
  }
  return 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
