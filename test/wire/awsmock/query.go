package awsmock

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// query is a request of the Query protocol, which flattens structures into keys such as Filter.1.Value.2.
type query struct{ url.Values }

// values returns a list of scalars.
func (q query) values(name string) []string {
	var values []string
	for i := 1; q.Has(fmt.Sprintf("%s.%d", name, i)); i++ {
		values = append(values, q.Get(fmt.Sprintf("%s.%d", name, i)))
	}
	return values
}

// members returns a list of structures.
func (q query) members(name string) []query {
	var members []query
	for i := 1; ; i++ {
		member := query{url.Values{}}
		for key, values := range q.Values {
			if field, ok := strings.CutPrefix(key, fmt.Sprintf("%s.%d.", name, i)); ok {
				member.Values[field] = values
			}
		}
		if len(member.Values) == 0 {
			return members
		}
		members = append(members, member)
	}
}

type tags map[string]string

func (q query) tags() tags {
	all := tags{}
	for _, tag := range q.members("Tag") {
		all[tag.Get("Key")] = tag.Get("Value")
	}
	return all
}

// tagsFor returns the tags that a creating call asks for on one type of resource.
func (q query) tagsFor(resourceType string) tags {
	for _, specification := range q.members("TagSpecification") {
		if specification.Get("ResourceType") == resourceType {
			return specification.tags()
		}
	}
	return tags{}
}

type xmlTag struct {
	Key   string `xml:"key"`
	Value string `xml:"value"`
}

func (t tags) xml() []xmlTag {
	var list []xmlTag
	for _, key := range slices.Sorted(maps.Keys(t)) {
		list = append(list, xmlTag{Key: key, Value: t[key]})
	}
	return list
}

// selects reports whether a resource passes every filter, given its tags and its other attributes by filter name.
func (q query) selects(resourceTags tags, attributes map[string]string) bool {
	for _, filter := range q.members("Filter") {
		name := filter.Get("Name")
		if !slices.ContainsFunc(filter.values("Value"), func(wanted string) bool {
			value, ok := attributes[name]
			if key, isTag := strings.CutPrefix(name, "tag:"); isTag {
				value, ok = resourceTags[key]
			} else if name == "tag-key" {
				_, ok = resourceTags[wanted]
				return ok
			}
			return ok && value == wanted
		}) {
			return false
		}
	}
	return true
}
