// Ask TensorFlow's registry for the file system of gs:// paths, and print what it says.
#include <iostream>

#include "tensorflow/tsl/platform/env.h"

int main() {
  tsl::FileSystem* found;
  std::cout << tsl::Env::Default()->GetFileSystemForFile("gs://bucket/file", &found) << "\n";
}
