#compdef flowrun
# flowrun itself says what fits: first "files" or "words", and then the words.
local -a lines
lines=("${(@f)$(${~words[1]} complete -- "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
compset -P '*=' && lines=(files)
compadd -- ${${lines[2,-1]}:#*=}
compadd -S '' -- ${(M)${lines[2,-1]}:#*=}
[[ $lines[1] == files ]] && _files
(( compstate[nmatches] ))
