# Writes to `file` the all_commands table for the given sources of commands/.
function(netpgo_command_table file)
  set(declarations "")
  set(entries "")
  foreach(source ${ARGN})
    cmake_path(GET source STEM name)
    string(APPEND declarations "extern const struct command command_${name};\n")
    string(APPEND entries "&command_${name}, ")
  endforeach()
  file(CONFIGURE OUTPUT ${file} CONTENT "#include \"cli/command.h\"
${declarations}const struct command *const all_commands[] = {${entries}NULL};\n")
endfunction()
