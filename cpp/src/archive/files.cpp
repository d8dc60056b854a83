#include "archive/files.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>

namespace corrfilt {
namespace {

namespace fs = std::filesystem;

struct Close {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, Close>;

void check(bool succeeded, const char* action, const fs::path& path) {
  if (!succeeded) throw fs::filesystem_error(action, path, {errno, std::generic_category()});
}

bool write_all(const File& file, std::string_view contents) {
  return file && std::fwrite(contents.data(), 1, contents.size(), file.get()) == contents.size() &&
         std::fflush(file.get()) == 0;
}

}  // namespace

std::string read_file(const fs::path& path, std::size_t most) {
  const File file(std::fopen(path.c_str(), "rbe"));
  check(file != nullptr, "cannot read", path);
  std::string contents;
  while (contents.size() < most && std::feof(file.get()) == 0) {
    const std::size_t known = contents.size();
    contents.resize(std::min(most, 2 * known + 65536));
    contents.resize(known + std::fread(&contents[known], 1, contents.size() - known, file.get()));
    check(std::ferror(file.get()) == 0, "cannot read", path);
  }
  return contents;
}

void write_file_atomically(const fs::path& path, std::string_view contents) {
  const fs::file_status old = fs::status(path);
  if (fs::exists(old) && !fs::is_regular_file(old)) {
    check(write_all(File(std::fopen(path.c_str(), "wbe")), contents), "cannot write", path);
    return;
  }
  check(!fs::exists(old) || access(path.c_str(), W_OK) == 0, "cannot write", path);
  const fs::path target = fs::weakly_canonical(path);
  thread_local std::random_device random;  // Making one is slow in a virtual machine.
  const fs::path draft = target.parent_path() / (".corrfilt-" + std::to_string(random()) + ".tmp");
  const File file(std::fopen(draft.c_str(), "wbxe"));
  check(file != nullptr, "cannot write", path);
  std::error_code ignored;
  try {
    if (fs::exists(old)) fs::permissions(draft, old.permissions(), ignored);
    check(write_all(file, contents) && fsync(fileno(file.get())) == 0, "cannot write", path);
    check(std::rename(draft.c_str(), target.c_str()) == 0, "cannot write", path);
  } catch (...) {
    fs::remove(draft, ignored);
    throw;
  }
}

}  // namespace corrfilt
