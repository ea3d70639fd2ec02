rootProject.name = "nereid-build"

dependencyResolutionManagement { repositories { mavenCentral() } }

for (library in listOf("nereid", "nereid-junit", "nereid-kernels", "nereid-safetensors", "nereid-spark")) {
    include(library)
    project(":$library").projectDir = file("java/$library")
}
for (application in listOf("arrow", "gpt2", "llama", "models", "spark")) {
    include(application)
    project(":$application").projectDir = file("examples/$application")
}
include("examples", "bench", "bundle")
include("acceptance")
project(":acceptance").projectDir = file("tests/acceptance")
