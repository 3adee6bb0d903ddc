#!/bin/sh
# Walks through the seven steps of slice.wh. Each call of whilom is a new process, and a claim that fails ends the walk.
set -eu

whilom=${WHILOM:-whilom}
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
world=$folder/slice.whdb

step() { printf '\n== %s\n' "$1"; }
play() { printf '%s\n' "$@" | "$whilom" repl "$world"; }
claim() {
    if [ "$("$whilom" query "$world" --format csv "$2" | tail -n 1)" = true ]; then
        echo "ok: $1"
    else
        echo "FAILED: $1" >&2
        exit 1
    fi
}

step "1. Far off, a herd costs almost nothing"
"$whilom" run "$(dirname "$0")/slice.wh" --ticks "10 days" --out "$world" "$@"
play ".domains Herd 0"
claim "nobody is awake" 'not Band(_), not Grazer(_), not Patch(_), not Candle(_)'
claim "no herd has cost more than one update" 'max(units) { Herd.status(_, spent: units) } == 1'

step "2. Walk up, and it splits into bands"
play "do Walk(-5.0);" ".step 5" ".domains Herd 0"
claim "the bands are the whole herd" 'Herd(0, head: _all), count { Band(_) } >= 10, sum(b.head) { Band(b) } == _all'
claim "no grazer is awake" 'not Grazer(_)'

step "3. Read their plates, and a few animals appear"
play "do ReadPlates();" ".step 5" "Grazer(g, name: name, trust: trust, motive: motive, scar: scar)"
claim "there are three, and one is a companion" 'count { Grazer(_) } == 3, count { Companion(_) } == 1'

step "4. Tear the mat, and the herd's summary and the mat's both move"
play "do Tear(20);" ".step" "Herd(0, debt: debt, trust: trust), Mat(0, damage: damage)"
claim "the mat is damaged" 'Mat(0, damage: 20)'
claim "the herd is owed, trusts less and flees" 'Herd(_h), _h == 0, _h.debt == 20, _h.trust.hi < 0.45, _h.motive[Flee] == 100'
claim "the road has not heard yet" 'Road(_r), _r.debt == 0, _r.risk.hi < 0.15'

step "5. The road's debt and risk rise"
play '.step 6 hours' "Road(0, debt: debt, risk: risk)"
claim "half of the harm has reached it" 'Road(_r), _r.debt == 10, _r.risk.lo > 0.15'

step "6. Walk away, and only the effects remain"
play "do Walk(-400.0);" ".step 10 weeks" ".domains Herd 0"
claim "nobody is awake" 'not Band(_), not Grazer(_), not Patch(_), not Candle(_)'
claim "the harm stays" 'Herd(0, debt: 20), Mat(0, damage: 20), Road(0, debt: 10), Companion(_)'

step "7. Come back, and the same animals are there, changed as they should be"
play "do Walk(-5.0);" ".step 5" "do ReadPlates();" ".step 5" "Grazer(g, name: name, trust: trust, motive: motive, scar: scar)"
met='ReadPlates() at _first, _first < 1 month, _then = _first + 4'
claim "the same three, by id and name" "$met, count { Grazer(g, name: n) at _then, Grazer(g, name: n) } == 3"
claim "they have calmed down, but trust less" 'not Grazer(_, motive: Flee), max(g.trust) { Grazer(g) } < 0.5'
claim "the companion alone is scarred" 'Companion(_g), Grazer(_g, scar: true), count { Grazer(_, scar: true) } == 1'
claim "the same patch is torn" 'Tear(_) at _t, Patch(_p, damage: 20) at _t, Patch(_p, damage: 20)'
claim "the herd has grown, and its bands add up to it" \
    "$met, Herd(0, head: _was) at _then, Herd(0, head: _is), _is > _was, sum(b.head) { Band(b) } == _is, sum(b.debt) { Band(b) } == 20"
