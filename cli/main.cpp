#include "command.h"

int main(int count, char** words) { return elsewise::cli::main(count, words); }
