complete -c netpgo -n __fish_use_subcommand -f -a '(netpgo completions)'
complete -c netpgo -n 'not __fish_use_subcommand; and string match -q -- "-*" (commandline -ct)' \
    -a '(netpgo completions -- (commandline -opc)[2])'
