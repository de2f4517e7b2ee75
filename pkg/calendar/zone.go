package calendar

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // The controller's image has no zone files.
)

var (
	zoneName   = regexp.MustCompile(`^[a-z][a-z0-9_+-]{0,31}(/[a-z][a-z0-9_+-]{0,31}){0,2}$`)
	zoneWord   = regexp.MustCompile(`[a-z]+`)
	zoneOffset = regexp.MustCompile(`^(utc|gmt)?_?[+-]_?\d`)

	utcNames = []string{"utc", "uct", "gmt", "gmt0", "gmt+0", "gmt-0", "greenwich", "universal", "z", "zulu"}
	// hostNames load on some machines, and mean something different on each.
	hostNames = []string{"local", "localtime", "posixrules", "factory"}

	// abbreviations leave open whether daylight saving applies, and often which country is meant. A few are also IANA
	// names, with surprising rules: EST never changes to summer time.
	abbreviations = map[string]string{
		"est": "America/New_York", "edt": "America/New_York", "et": "America/New_York",
		"cst": "America/Chicago or Asia/Shanghai", "cdt": "America/Chicago", "ct": "America/Chicago",
		"mst": "America/Denver or America/Phoenix", "mdt": "America/Denver", "mt": "America/Denver",
		"pst": "America/Los_Angeles", "pdt": "America/Los_Angeles", "pt": "America/Los_Angeles",
		"hst": "Pacific/Honolulu", "bst": "Europe/London", "wet": "Europe/Lisbon", "west": "Europe/Lisbon",
		"cet": "Europe/Berlin", "cest": "Europe/Berlin", "met": "Europe/Berlin",
		"eet": "Europe/Athens", "eest": "Europe/Athens", "ist": "Asia/Kolkata, Asia/Jerusalem or Europe/Dublin",
		"jst": "Asia/Tokyo", "kst": "Asia/Seoul", "sgt": "Asia/Singapore",
		"aest": "Australia/Sydney or Australia/Brisbane", "aedt": "Australia/Sydney",
	}

	// irregularWords are the words of IANA names that are not simply capitalized. Go cannot list its zones, so a name
	// typed in another case has to be spelled back by rule.
	irregularWords = strings.Fields(`au es of BajaNorte BajaSur ComodRivadavia DeNoronha DumontDUrville EasterIsland McMurdo
		ACT CDT CHAT CST EDT EST GB GMT IN LHI MDT MST NSW NZ PDT PRC PST ROC ROK SU US`)

	// zones spares each pool its own copy of a zone's rules. It holds only names that loaded, so it stays small.
	zones sync.Map
)

// ParseZone reads an IANA zone name in any letter case.
func ParseZone(text string) (*time.Location, error) {
	name := strings.Join(strings.Fields(strings.ToLower(text)), "_")
	if slices.Contains(utcNames, strings.TrimPrefix(name, "etc/")) {
		return time.UTC, nil
	}
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	switch {
	case slices.Contains(hostNames, name):
		return nil, errors.New("that zone depends on the machine; use an IANA name, such as Europe/Berlin or UTC")
	case abbreviations[name] != "":
		return nil, fmt.Errorf("a zone abbreviation is ambiguous; name a place, such as %s", abbreviations[name])
	case zoneOffset.MatchString(name):
		return nil, errors.New("an offset says nothing about daylight saving; name a place, such as Europe/Berlin")
	}
	if zoneName.MatchString(name) {
		// The name as typed covers a future zone that the spelling rule gets wrong.
		for _, spelling := range []string{zoneWord.ReplaceAllStringFunc(name, spell), strings.TrimSpace(text)} {
			if zone, err := time.LoadLocation(spelling); err == nil && !isVariant(name) {
				zones.Store(name, zone)
				return zone, nil
			}
		}
	}
	return nil, errors.New("unknown time zone; use an IANA name, such as Europe/Berlin, America/New_York or UTC")
}

// isVariant reports whether the name points into a copy of the database that only some machines have.
func isVariant(name string) bool {
	return strings.HasPrefix(name, "posix/") || strings.HasPrefix(name, "right/")
}

func spell(word string) string {
	for _, irregular := range irregularWords {
		if strings.EqualFold(word, irregular) {
			return irregular
		}
	}
	return strings.ToUpper(word[:1]) + word[1:]
}

// SameZone reports whether two results of ParseZone name one zone.
func SameZone(a, b *time.Location) bool { return a.String() == b.String() }
