# shellcheck shell=bash
# Completion for bash. The program lists its own commands and flags, so this never goes stale.
_netpgo() {
    local word=${COMP_WORDS[COMP_CWORD]}
    ((COMP_CWORD == 1)) || [[ $word == -* ]] || return 0
    local known
    known=$("$1" completions -- "${COMP_WORDS[@]:1:COMP_CWORD > 1}" | cut -f1)
    mapfile -t COMPREPLY < <(compgen -W "$known" -- "$word")
}
complete -o default -F _netpgo netpgo
