# shellcheck shell=bash
# flowrun itself says what fits: first "files" or "words", and then the words.
_flowrun() {
  # shellcheck disable=SC2034 # _init_completion sets them all.
  local cur prev words cword lines word
  _init_completion -n = || return
  mapfile -t lines < <("${1/#\~/$HOME}" complete -- "${words[@]:1:cword-1}" "$cur" 2>/dev/null)
  if [[ $cur == *=* ]]; then
    cur=${cur#*=}
    lines=(files)
  fi
  [[ ${lines[0]:-} == files ]] && _filedir
  for word in "${lines[@]:1}"; do
    COMPREPLY+=("$(printf %q "$word")")
  done
  [[ ${COMPREPLY[0]:-} != *= ]] || compopt -o nospace 2>/dev/null
  return 0
}
complete -F _flowrun flowrun
