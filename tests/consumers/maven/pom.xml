<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>app</groupId>
  <artifactId>app</artifactId>
  <version>1</version>

  <properties>
    <maven.compiler.release>25</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <!-- This project is a module. On the class path, name ALL-UNNAMED instead. -->
    <argLine>--enable-native-access=dev.nereid</argLine>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.nereid</groupId>
      <artifactId>nereid-kernels</artifactId>
      <version>0.1.0</version>
    </dependency>
    <dependency>
      <groupId>dev.nereid</groupId>
      <artifactId>nereid-safetensors</artifactId>
      <version>0.1.0</version>
    </dependency>
    <dependency>
      <groupId>dev.nereid</groupId>
      <artifactId>nereid-junit</artifactId>
      <version>0.1.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.14.1</version>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.5.4</version>
      </plugin>
    </plugins>
  </build>
</project>
