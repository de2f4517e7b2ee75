package awsmock

import (
	"encoding/json"
	"net/http"
	"strings"
)

type object = map[string]any

// jsonAction is an action of the JSON protocol, which names it in a header.
type jsonAction func(r *http.Request, input object) (object, *apiError)

func (s *Server) jsonService(actions map[string]jsonAction) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, name, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
		var input object
		if actions[name] == nil || json.NewDecoder(r.Body).Decode(&input) != nil {
			s.unknown(w, r)
			return
		}
		output, refusal := actions[name](r, input)
		if refusal != nil {
			w.WriteHeader(refusal.status)
			output = object{"__type": refusal.code, "message": refusal.message}
		}
		_ = json.NewEncoder(w).Encode(output)
	})
}

// getParameter knows the image of one variant. The provider asks for each, and does without those that are missing.
func getParameter(_ *http.Request, input object) (object, *apiError) {
	name, _ := input["Name"].(string)
	if !strings.Contains(name, "/amazon-linux-2023/x86_64/standard/") {
		return nil, badRequest("ParameterNotFound", "no parameter %s", name)
	}
	return object{"Parameter": object{"Name": name, "Type": "String", "Value": imageID}}, nil
}

func (s *Server) eks() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/", s.unknown)
	mux.HandleFunc("GET /clusters/"+clusterName, func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(object{"cluster": object{
			"name": clusterName,
			// It goes into user data, which no machine runs.
			"endpoint":                s.http.URL,
			"kubernetesNetworkConfig": object{"serviceIpv4Cidr": "10.96.0.0/16"},
		}})
	})
	return mux
}
