// Writes 100,000 bytes in small pieces and 1,000,000 at once through a C++ stream, and reads them back.
#include <fstream>
#include <string>

int main() {
  std::string large(1000000, 'x'), line;
  {
    std::ofstream out("data");
    for (int i = 0; i < 10000; i++) out << "123456789\n";
    out << large;
  }
  std::ifstream in("data");
  int lines = 0;
  while (std::getline(in, line)) lines++;
  return lines != 10001;
}
