// Tests what users get: the published packages and the manual. `./dev test` publishes first.

plugins { java }

apply(from = "$rootDir/gradle/java-conventions.gradle.kts")

val maven by configurations.creating { isTransitive = false }

dependencies {
    maven(variantOf(libs.maven) { classifier("bin"); artifactType("zip") })
    testImplementation(project(":nereid-kernels"))
    testImplementation(project(":nereid-safetensors"))
    testImplementation(project(":spark"))
}

// Spark's jars name others that it does not depend on.
tasks.compileTestJava { options.compilerArgs.add("-Xlint:-path") }

val unpackMaven by tasks.registering(Sync::class) {
    from(provider { zipTree(maven.singleFile) })
    into(layout.buildDirectory.dir("maven"))
    eachFile { path = path.substringAfter("/") }
    includeEmptyDirs = false
}

tasks.test {
    dependsOn(unpackMaven)
    jvmArgs("@$rootDir/examples/spark/jvm.options", "-XX:TieredStopAtLevel=1")
    environment("SPARK_LOCAL_IP", "127.0.0.1")
    systemProperty("nereid.maven", unpackMaven.get().destinationDir.path)
    systemProperty("nereid.version", version)
    for (name in listOf("maven.repo.local", "javax.net.ssl.trustStore")) {
        providers.systemProperty(name).orNull?.let { systemProperty(name, it) }
    }
}
