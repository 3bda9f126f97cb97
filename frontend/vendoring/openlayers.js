export { default as Map } from "ol/Map.js";
