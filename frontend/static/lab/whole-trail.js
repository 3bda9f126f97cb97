import { trail } from "./trail.js";

trail()();
