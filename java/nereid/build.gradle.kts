import java.nio.file.FileSystems
import java.nio.file.Files
import java.util.zip.ZipFile

plugins {
    `java-library`
    `maven-publish`
}

description = "GPU kernels in plain Java"

apply(from = "$rootDir/gradle/library-conventions.gradle.kts")

// Most of the tests' time goes into compiling kernels, one after another.
tasks.test { maxParallelForks = minOf(4, Runtime.getRuntime().availableProcessors()) }

val randomJava by tasks.registering(Exec::class) {
    description = "Writes the methods that RandomJavaTest runs: a few, or as many as -Pmethods says."
    val generator = file("src/generator/RandomJava.java")
    val folder = layout.buildDirectory.dir("generated/random-java")
    val methods = providers.gradleProperty("methods").getOrElse("12")
    inputs.file(generator)
    inputs.property("methods", methods)
    outputs.dir(folder)
    commandLine("${System.getProperty("java.home")}/bin/java", generator, folder.get().asFile, methods)
}

sourceSets.test { java.srcDir(randomJava) }

// Compressing the native library takes seconds, so it is a task of its own, which Java edits skip.
val nativeArchive by tasks.registering(Zip::class) {
    from("$rootDir/build/dist/lib/libnereid.so") { into("dev/nereid/native/linux-x86_64") }
}

val fullJar by tasks.registering {
    description = "Adds the classes to the compressed native library, giving the jar that users get."
    val native = nativeArchive.flatMap { it.archiveFile }
    val classes = tasks.jar.flatMap { it.archiveFile }
    val jar = layout.buildDirectory.file("full/nereid.jar")
    inputs.files(native, classes)
    outputs.file(jar)
    doLast {
        val file = native.get().asFile.copyTo(jar.get().asFile, overwrite = true)
        FileSystems.newFileSystem(file.toPath()).use { target ->
            ZipFile(classes.get().asFile).use { source ->
                for (entry in source.entries()) {
                    val path = target.getPath(entry.name)
                    if (entry.isDirectory) Files.createDirectories(path)
                    else Files.copy(source.getInputStream(entry), path)
                }
            }
        }
    }
}

configurations.consumable("full") { outgoing.artifact(fullJar) }

publishing.publications.named<MavenPublication>("library") {
    artifact(fullJar.map { it.outputs.files.singleFile })
    artifact(tasks.named("sourcesJar"))
    artifact(tasks.named("javadocJar"))
}

/** Gives the tests a tool's class path, as the system property `nereid.NAME`. */
fun testTool(name: String, dependency: Any, withDependencies: Boolean = false) {
    val jars: FileCollection = configurations.create(name) { isTransitive = withDependencies }
    dependencies.add(name, dependency)
    tasks.test {
        jvmArgumentProviders.add(CommandLineArgumentProvider { listOf("-Dnereid.$name=${jars.asPath}") })
    }
}

testTool("jacoco", dependencies.variantOf(libs.jacoco.agent) { classifier("runtime") })

testTool("jacocoCli", dependencies.variantOf(libs.jacoco.cli) { classifier("nodeps") })

testTool("ecj", libs.ecj)

// Only slow tests need these 60 MB.
if (providers.gradleProperty("full").isPresent) testTool("kotlin", libs.kotlin.compiler, withDependencies = true)

val jazzer by configurations.creating

dependencies { jazzer(libs.jazzer) }

tasks.register<JavaExec>("fuzzNpy") {
    description = "Runs libFuzzer on the reader of .npy files, for -Pseconds or 15 minutes."
    classpath = jazzer + sourceSets.test.get().runtimeClasspath
    mainClass = "com.code_intelligence.jazzer.Jazzer"
    workingDir = temporaryDir
    jvmArgs("--enable-native-access=ALL-UNNAMED", "-XX:+EnableDynamicAgentLoading")
    args(
        "--target_class=dev.nereid.trials.NpyFuzz",
        "--instrumentation_includes=dev.nereid.**",
        "-seed=1",
        "-max_total_time=${providers.gradleProperty("seconds").getOrElse("900")}",
    )
}
