plugins { java }

apply(from = "$rootDir/gradle/java-conventions.gradle.kts")

dependencies {
    implementation(project(":examples"))
    implementation(project(":gpt2")) { isTransitive = false }
    implementation(project(":llama")) { isTransitive = false }
    implementation(project(":models")) { isTransitive = false }
    implementation(project(":nereid-kernels"))
    implementation(project(":nereid-safetensors"))
    implementation(libs.gson)
    implementation(libs.jmh)
    implementation(libs.picocli)
    annotationProcessor(libs.jmh.generator)
}

// JMH's processor leaves the annotations of others unclaimed.
tasks.compileJava { options.compilerArgs.add("-Xlint:-processing") }
