import { apiUrl } from "../js/api.js";

// Without `validatorUrl: null`, Swagger UI may send the schema's address to a public validator.
SwaggerUIBundle({ url: apiUrl("/openapi.json"), dom_id: "#swagger", validatorUrl: null, defaultModelsExpandDepth: 0 });
