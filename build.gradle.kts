// Gathers jars into the folders that ./dev uses. The projects themselves are in settings.gradle.kts.

plugins { `jvm-ecosystem` }

fun gather(name: String, folder: String, vararg jars: Any, withDependencies: Boolean = false) {
    val configuration = configurations.create(name) {
        isTransitive = withDependencies
        for (jar in jars) project.dependencies.add(name, jar)
    }
    tasks.register<Sync>(name) {
        description = "Gathers build/$folder."
        from(configuration)
        into(layout.buildDirectory.dir(folder))
    }
}

fun jarOf(project: String, configuration: String = "runtimeElements") =
    dependencies.project(":$project", configuration)

gather(
    "libraries", "libraries",
    jarOf("nereid", "full"), jarOf("nereid-junit"), jarOf("nereid-kernels"), jarOf("nereid-safetensors"),
)

gather("programs", "programs", jarOf("examples"), jarOf("bench"), withDependencies = true)

// These have libraries that the bundle has no room for.
val applications = listOf("arrow", "gpt2", "llama", "spark")

for (name in applications) {
    gather("${name}Program", "applications/$name", jarOf(name), withDependencies = true)
}

gather(
    "testPrograms", "test-programs",
    *subprojects.filter { it.name !in applications + "models" + "nereid-spark" + "acceptance" }
        .map { jarOf(it.name, "tests") }.toTypedArray(),
    jarOf("nereid-junit"), jarOf("bundle"), libs.junit.console,
)

val formatter by configurations.creating
val checkstyle by configurations.creating

dependencies {
    formatter(libs.google.java.format)
    checkstyle(libs.checkstyle)
}

tasks.register<Sync>("linters") {
    description = "Gathers the Java linters in the folder named by -Plinters."
    from(formatter) { into("formatter") }
    from(checkstyle) { into("checkstyle") }
    into(providers.gradleProperty("linters"))
}
