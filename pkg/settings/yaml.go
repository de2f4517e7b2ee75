package settings

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The document is read as nodes, not into Go values, so that a scalar stays the text that was typed: a pool named no
// or 007, an unquoted date. It also keeps one value of the wrong type from failing the whole document.

const (
	// maxDocumentBytes is what a ConfigMap holds.
	maxDocumentBytes = 1 << 20
	// maxExpandedBytes and maxDepth bound what aliases can make of a document.
	maxExpandedBytes = 4 * maxDocumentBytes
	maxDepth         = 32
	// nodeBytes is what a node counts for besides its text.
	nodeBytes = 4
	// maxKeys bounds one mapping, since the library compares each key with every other.
	maxKeys = 100
)

// parseDocument returns the root of the text's one document, or nil if there is none.
func parseDocument(text string) (*yaml.Node, error) {
	if len(text) > maxDocumentBytes {
		return nil, fmt.Errorf("larger than %d MiB; shorten it", maxDocumentBytes>>20)
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, fmt.Errorf("%w; %s", err, syntaxHint(text))
		case len(document.Content) == 0 || isUnset(document.Content[0]):
			continue
		case root != nil:
			return nil, fmt.Errorf("line %d starts a second document; merge the two", document.Line)
		}
		root = document.Content[0]
		if _, err := measure(root, 0, maxExpandedBytes); err != nil {
			return nil, err
		}
	}
}

// syntaxHint names a likely fix, first for the faults that cannot be seen. The library's messages name none.
func syntaxHint(text string) string {
	switch {
	case strings.Contains(text, "\u00a0"):
		return "the text has a no-break space, so replace that with a plain one"
	case strings.Contains(text, "\t"):
		return "the text has a tab, so check that it is indented with spaces only"
	default:
		return "correct the YAML, and quote a value that starts with * or @"
	}
}

// measure checks the tree as its aliases expand it, and returns what is left of the budget.
func measure(n *yaml.Node, depth, budget int) (int, error) {
	n = target(n)
	if budget -= len(n.Value) + nodeBytes; budget < 0 || depth > maxDepth {
		return 0, fmt.Errorf("line %d is nested too deeply, or repeated too often by aliases; write it out plainly", n.Line)
	}
	if n.Kind == yaml.MappingNode {
		if err := checkKeys(n); err != nil {
			return 0, err
		}
	}
	for _, child := range n.Content {
		var err error
		if budget, err = measure(child, depth+1, budget); err != nil {
			return 0, err
		}
	}
	return budget, nil
}

func checkKeys(mapping *yaml.Node) error {
	if len(mapping.Content) > 2*maxKeys {
		return fmt.Errorf("the mapping at line %d has more than %d keys; remove some", mapping.Line, maxKeys)
	}
	lines := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key := target(pair[0])
		if key.Kind != yaml.ScalarNode {
			return fmt.Errorf("the key at line %d is not a word; check for a template that was not rendered", key.Line)
		}
		if first, ok := lines[key.Value]; ok {
			return fmt.Errorf("the key %.40q is at line %d and again at line %d; keep one", key.Value, first, pair[0].Line)
		}
		lines[key.Value] = pair[0].Line
	}
	return nil
}

func target(n *yaml.Node) *yaml.Node {
	if n != nil && n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// isUnset reports whether the node is absent, or one of the empty values that Helm renders: null, "", [] and {}.
func isUnset(n *yaml.Node) bool {
	if n = target(n); n == nil {
		return true
	}
	if n.Kind != yaml.ScalarNode {
		return len(n.Content) == 0
	}
	// An unquoted !gpu is a tag with no value. It was not meant to be empty.
	return n.ShortTag() == "!!null" || strings.TrimSpace(n.Value) == "" && !hasOwnTag(n)
}

func hasOwnTag(n *yaml.Node) bool { return !strings.HasPrefix(n.ShortTag(), "!!") }

// textOf returns a value as the text that an annotation would hold, or "" if it is unset. A list is joined by the
// separator, if there is one. Any other shape becomes a text that no setting accepts.
func textOf(n *yaml.Node, separator string) string {
	switch n = target(n); {
	case isUnset(n):
		return ""
	case n.Kind == yaml.ScalarNode && hasOwnTag(n):
		return tidy(n.Tag + " " + n.Value)
	case n.Kind == yaml.ScalarNode:
		return tidy(n.Value)
	case n.Kind == yaml.MappingNode:
		return "{...}"
	case separator == "":
		return "[...]"
	}
	var items []string
	for _, item := range itemsOf(n) {
		items = append(items, textOf(item, ""))
	}
	return tidy(strings.Join(items, separator))
}

// itemsOf returns the items of a list that are set. A value that is no list counts as a list of one.
func itemsOf(n *yaml.Node) []*yaml.Node {
	items := []*yaml.Node{n}
	if n = target(n); n != nil && n.Kind == yaml.SequenceNode {
		items = slices.Clone(n.Content)
	}
	return slices.DeleteFunc(items, isUnset)
}

// mappingOf returns a mapping's values by key, with << merges applied.
func mappingOf(n *yaml.Node) (map[string]yaml.Node, error) {
	if n = target(n); n.Kind != yaml.MappingNode {
		return nil, fmt.Errorf("line %d is not a mapping; write key: value lines", n.Line)
	}
	var values map[string]yaml.Node
	if err := n.Decode(&values); err != nil {
		return nil, fmt.Errorf("the mapping at line %d cannot be read, %w", n.Line, err)
	}
	return values, nil
}

// record is a mapping with a fixed set of keys.
type record struct {
	// values is by each known key's proper spelling.
	values map[string]*yaml.Node
	// unknown holds the other keys, sorted.
	unknown []string
}

// recordOf reads a mapping whose keys may be in any letter case. With an error, it returns what it could read.
func recordOf(n *yaml.Node, known []string) (record, error) {
	r := record{values: map[string]*yaml.Node{}}
	values, err := mappingOf(n)
	for _, typed := range slices.Sorted(maps.Keys(values)) {
		switch key, ok := lookUp(typed, known); {
		case !ok:
			r.unknown = append(r.unknown, typed)
		case r.values[key] != nil:
			err = fmt.Errorf("%s is given twice, in two spellings; keep one", key)
		default:
			r.values[key] = new(values[typed])
		}
	}
	return r, err
}

// strictRecordOf is recordOf where an unknown key is an error.
func strictRecordOf(n *yaml.Node, known []string) (record, error) {
	r, err := recordOf(n, known)
	if err == nil && len(r.unknown) > 0 {
		err = fmt.Errorf("unknown key %.40q; the nearest real one is %s", r.unknown[0], nearest(r.unknown[0], known))
	}
	return r, err
}
